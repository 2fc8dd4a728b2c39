package main

// A target holds upper bounds, in the unit of its figure. Missing must fails the run; missing aim
// does not. Either may be nil.
type target struct {
	must, aim *float64
}

func must(bound float64) target { return target{must: &bound} }

func (t target) aiming(bound float64) target { return target{must: t.must, aim: &bound} }

// bySize holds targets that apply at one size only. At any other, the figure is just reported.
type bySize map[int]target

const (
	targetForeignObjects    = 10_000
	targetTriggers          = 500
	targetAppliedConfigMaps = 300
	targetLargeSpecs        = 10
)

var (
	oneInstallMemory = must(64)
	foreignMemory    = bySize{targetForeignObjects: oneInstallMemory}
	installsMemory   = bySize{100: must(64), 1000: must(128).aiming(96)}
	// This is the memory limit of the shipped pod.
	largeSpecsMemory = bySize{targetLargeSpecs: must(128)}

	editCPU       = bySize{1000: must(15).aiming(10)}
	typicalRepair = bySize{1000: must(250).aiming(25)}
	anyRepair     = must(2000)
	createRatio   = bySize{1000: must(1.25)}
	// An edit that queued behind a burst would wait for as long as the burst takes.
	burstDelay = must(5000)

	triggerDelay   = bySize{targetTriggers: must(250)}
	triggersMemory = bySize{targetTriggers: must(128)}

	targetMemory       = must(3)
	leftoverGoroutines = must(0)
	// Two readings of an unchanged heap differ a little. One kept target would exceed this.
	leftoverHeap = must(0.5)

	reloadMemory   = bySize{1000: must(128).aiming(96)}
	appliedMemory  = bySize{targetAppliedConfigMaps: must(96)}
	admissionDelay = bySize{1000: must(50)}
	// These are the config and its former pin.
	changeReads   = must(2)
	changeWrites  = must(1)
	relabelWrites = must(0)

	hubMemory   = bySize{200: must(128)}
	summaryLag  = must(5000)
	agentMemory = bySize{5000: must(96)}
	reportLag   = must(2000)

	loginDelay  = must(10)
	loginMemory = must(48)

	installRequests = must(16)
	restartWrites   = must(0)
	idleRequests    = must(0)
)
