// Package panics turns a panic into an error that is safe to log. The runtime
// would print its value, which could be reader text.
package panics

import (
	"errors"
	"fmt"
	"runtime"
	"runtime/debug"
)

// Catch runs work, and returns its error or its panic.
func Catch(work func() error) (err error) {
	defer func() {
		if value := recover(); value != nil {
			err = Error(value)
		}
	}()
	return work()
}

// Error describes a recovered value by its type and the stack.
func Error(value any) error {
	what := fmt.Sprintf("a value of type %T", value)
	if err, ok := value.(error); ok {
		if fault, ok := errors.AsType[runtime.Error](err); ok {
			what = fault.Error()
		}
	}
	return fmt.Errorf("panic: %s\n%s", what, debug.Stack())
}
