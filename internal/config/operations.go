package config

// Operations covers logs and metrics.
type Operations struct{}

func (*Operations) check(*faults) {}
