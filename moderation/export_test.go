package moderation

const (
	RowsPerChange = rowsPerChange
	MostComments  = mostComments
	KeptChanges   = keptChanges
)
