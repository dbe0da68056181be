package moderation

const (
	RowsPerChange = rowsPerChange
	MostComments  = mostComments
	RationBurst   = rationBurst
)
