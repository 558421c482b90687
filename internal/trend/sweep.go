package trend

// Sweep is a *sweep.Result. That package imports this one, so the type cannot be named here.
type Sweep interface{ ResultKind() string }

// ObserveSweep returns what a trend takes from one result. Package sweep sets it, since a method there would
// make the types of this package a part of the public API.
var ObserveSweep func(Sweep) Observation
