package config

// Moderation bounds the queue, and says what flagging does and how long things are kept.
type Moderation struct {
	ChallengeAbove       int `recorded:"" default:"2000" help:"Waiting posts of one site from which a post needs a proof of work; cut to half of --max-pending. 0 always asks for one."`
	MaxPending           int `recorded:"" default:"500000" help:"Most pending posts of one site; more are refused."`
	BlockDays            int `recorded:"" default:"30" help:"Days for which flagging blocks the sender; 0 blocks nobody."`
	MaxEvidence          int `recorded:"" default:"2000" help:"Most refused attempts kept for one site, and most set-aside posts; the network that has most gives way."`
	MaxEvidencePerSender int `recorded:"" default:"10" help:"Most refused attempts kept from one fingerprint."`
	KeepFingerprintDays  int `recorded:"" default:"30" help:"Days before a post's fingerprint is erased; 0 keeps it."`
	KeepRejectedDays     int `recorded:"" default:"30" help:"Days before a rejected or set-aside post is erased; 0 keeps it."`
	KeepOriginalDays     int `recorded:"" default:"30" help:"Days after its decision before an ordinary post's original is erased; 0 keeps it."`
	KeepRefusedDays      int `recorded:"" default:"90" help:"Days before a suspected attempt that was refused or rejected is erased; 0 keeps it."`
}

func (m *Moderation) check(f *faults) {
	const century = 36_500
	for _, setting := range []struct {
		name               string
		value, least, most int
	}{
		{"--challenge-above", m.ChallengeAbove, 0, 1_000_000_000},
		{"--max-pending", m.MaxPending, 1, 1_000_000_000},
		{"--block-days", m.BlockDays, 0, century},
		{"--max-evidence", m.MaxEvidence, 1, 100_000},
		{"--max-evidence-per-sender", m.MaxEvidencePerSender, 1, 100_000},
		{"--keep-fingerprint-days", m.KeepFingerprintDays, 0, century},
		{"--keep-rejected-days", m.KeepRejectedDays, 0, century},
		{"--keep-original-days", m.KeepOriginalDays, 0, century},
		{"--keep-refused-days", m.KeepRefusedDays, 0, century},
	} {
		if setting.value < setting.least || setting.value > setting.most {
			f.add(setting.name, "%d must be between %d and %d", setting.value, setting.least, setting.most)
		}
	}
}
