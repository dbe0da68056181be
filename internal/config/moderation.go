package config

// Moderation bounds the queue, and says what flagging does and how long things are kept.
type Moderation struct{}

func (*Moderation) check(*faults) {}
