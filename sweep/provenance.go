package sweep

import (
	"github.com/kperf/kperf/internal/provenance"
	"github.com/kperf/kperf/perf"
)

// inherit starts a sweep's provenance. One that is resumed keeps its earlier labels, unless they are given anew.
func (r *Result) inherit(resumed *Result, labels perf.Labels) {
	if resumed != nil {
		r.Provenance = resumed.Provenance
	}

	own := provenance.Labelled(provenance.Here(), labels)
	provenance.Absorb(&r.Provenance, &own)
}

// absorb takes over the provenance of a run, so that the sweep holds it once.
func (r *Result) absorb(once Once) {
	switch {
	case once.Limit != nil:
		provenance.Absorb(&r.Provenance, &once.Limit.Provenance)
	case once.Mix != nil:
		provenance.Absorb(&r.Provenance, &once.Mix.Provenance)
	default:
		provenance.Absorb(&r.Provenance, &once.Run.Provenance)
	}
}

// absorbSteps takes over the provenance of the steps, so that the search holds it once.
func (l *Limit) absorbSteps() {
	for _, step := range l.Steps {
		provenance.Absorb(&l.Provenance, &step.Provenance)
	}
	for _, mix := range l.Mixes {
		provenance.Absorb(&l.Provenance, &mix.Provenance)
	}
}
