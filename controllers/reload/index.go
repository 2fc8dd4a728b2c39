package reload

import (
	"slices"
	"sync"

	"k8s.io/apimachinery/pkg/types"
)

// use names a config or a workload. Without a name it stands for all of that kind in the namespace.
type use struct {
	kind, namespace, name string
}

// index leads from an object to the Rollouts that it matters to, which are in its namespace.
type index struct {
	mu    sync.RWMutex
	users map[use][]string
	uses  map[types.NamespacedName][]use
}

func (i *index) of(used use) []string {
	i.mu.RLock()
	defer i.mu.RUnlock()
	return slices.Clone(i.users[used])
}

// add is safe only for the worker that has the user.
func (i *index) add(user types.NamespacedName, used use) {
	i.mu.RLock()
	uses := i.uses[user]
	i.mu.RUnlock()
	if !slices.Contains(uses, used) {
		i.set(user, append(slices.Clone(uses), used))
	}
}

func (i *index) set(user types.NamespacedName, uses []use) {
	i.mu.Lock()
	defer i.mu.Unlock()
	if slices.Equal(i.uses[user], uses) {
		return
	}
	if i.users == nil {
		i.users, i.uses = map[use][]string{}, map[types.NamespacedName][]use{}
	}
	for _, used := range i.uses[user] {
		if i.users[used] = slices.DeleteFunc(i.users[used], func(name string) bool { return name == user.Name }); len(i.users[used]) == 0 {
			delete(i.users, used)
		}
	}
	for _, used := range uses {
		i.users[used] = append(i.users[used], user.Name)
	}
	if i.uses[user] = uses; len(uses) == 0 {
		delete(i.uses, user)
	}
}
