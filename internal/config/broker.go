package config

// Broker declares the assistant's tasks and the tools that Postern fronts.
type Broker struct{}

func (*Broker) check(*faults) {}
