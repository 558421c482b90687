package sweep

import (
	"cmp"
	"slices"

	"github.com/kperf/kperf/internal/settings"
)

// option is a cell as something to recommend: its values of the settings to choose, and how safe they are.
type option struct {
	*Cell
	values []AxisValue

	belowDefault int     // the settings in which it protects less than the default does
	belowOthers  int     // the values on the axes that protect more than its own
	changed      int     // the settings that are not known to be at their default
	distance     float64 // from the defaults, over all settings
}

// options describes cells that have the same load and cluster.
func (a adviser) options(cells []*Cell) (options []option) {
	const usualBrokers = 3

	brokers := 0
	for _, cell := range cells {
		for _, run := range cell.Runs {
			brokers = max(brokers, run.Cluster.Brokers)
		}
	}

	for _, cell := range cells {
		o := option{Cell: cell, values: a.values(cell, a.choices, cmp.Or(brokers, usualBrokers))}
		for i, axis := range a.choices {
			o.weigh(&o.values[i], axis)
		}
		options = append(options, o)
	}
	return options
}

func (o *option) weigh(v *AxisValue, axis Axis) {
	guarantee := settings.GuaranteeOf(v.Setting)
	if guarantee.Weaker(v.Value, v.Default) {
		v.Weakens = true
		o.belowDefault++
	}

	for _, other := range axis.Values {
		if guarantee.Weaker(v.Value, other) {
			v.Weakens = true
			o.belowOthers++
		}
	}

	if distance := settings.Distance(v.Setting, v.Value, v.Default); distance > 0 {
		o.changed++
		o.distance += distance
	}
}

func (o option) isDefault() bool { return o.changed == 0 }

func (o option) weakens() bool {
	return slices.ContainsFunc(o.values, func(v AxisValue) bool { return v.Weakens })
}

// needlesslyWeak reports whether another option keeps something that this one gives up, and gives up nothing for it.
func (o option) needlesslyWeak(others []option) bool {
	if o.belowOthers == 0 {
		return false
	}
	return slices.ContainsFunc(others, func(other option) bool { return o.givesUpMoreThan(other) && !other.givesUpMoreThan(o) })
}

// givesUpMoreThan reports whether some value protects less than the other option's, and is not known to match the default.
func (o option) givesUpMoreThan(other option) bool {
	for i, own := range o.values {
		guarantee := settings.GuaranteeOf(own.Setting)
		belowDefault := own.Default == "" || guarantee.Weaker(own.Value, own.Default)
		if belowDefault && guarantee.Weaker(own.Value, other.values[i].Value) {
			return true
		}
	}
	return false
}

// makesUpFor reports whether the option keeps what a weak one gives up, and gives up nothing else for it.
// Where the weak one is below the default, the default is enough. Elsewhere it takes the strongest value of the axis.
func (o option) makesUpFor(weak option) bool {
	for i, theirs := range weak.values {
		own := o.values[i]
		guarantee := settings.GuaranteeOf(own.Setting)

		if guarantee.Weaker(theirs.Value, theirs.Default) {
			own.Weakens = guarantee.Weaker(own.Value, own.Default)
		}
		if own.Weakens {
			return false
		}
	}
	return true
}
