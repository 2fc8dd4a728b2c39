package observed

import "slices"

// Controller is what runs of one install.
type Controller struct {
	Deployment *Deployment
	// Pods are the Deployment's, sorted by name.
	Pods []*Object
	// Finished are those of its pods that will never run again.
	Finished []*Object
	// LeaseHolder is nil while the Lease has not been listed.
	LeaseHolder *string
	// PredecessorServing says that a controller which is being adopted under another name is still at work.
	PredecessorServing bool
}

// Serving returns the pods that are ready and not on their way out.
func (c Controller) Serving() []*Object {
	return slices.DeleteFunc(slices.Clone(c.Pods), func(pod *Object) bool { return pod.Deleting || !pod.Pod.Ready })
}
