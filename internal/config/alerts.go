package config

// Alerts says where the operator is told.
type Alerts struct{}

func (*Alerts) check(*faults) {}
