package reload

import (
	"slices"
	"sync"

	"k8s.io/apimachinery/pkg/types"
)

// indexKey names a config or a workload. Without a name it stands for all objects of that kind in the namespace.
type indexKey struct {
	kind, namespace, name string
}

// index maps a config or a workload to the names of the Rollouts that use it, which are in its namespace.
type index struct {
	mu    sync.RWMutex
	users map[indexKey][]string
	uses  map[types.NamespacedName][]indexKey
}

func (i *index) usersOf(used indexKey) []string {
	i.mu.RLock()
	defer i.mu.RUnlock()
	return slices.Clone(i.users[used])
}

// add reads and writes under separate locks, which is safe because only one worker reconciles a Rollout at a time.
func (i *index) add(user types.NamespacedName, used indexKey) {
	i.mu.RLock()
	uses := i.uses[user]
	i.mu.RUnlock()
	if !slices.Contains(uses, used) {
		i.set(user, append(slices.Clone(uses), used))
	}
}

func (i *index) set(user types.NamespacedName, uses []indexKey) {
	i.mu.Lock()
	defer i.mu.Unlock()
	if slices.Equal(i.uses[user], uses) {
		return
	}
	for _, used := range i.uses[user] {
		i.users[used] = slices.DeleteFunc(i.users[used], func(name string) bool { return name == user.Name })
		if len(i.users[used]) == 0 {
			delete(i.users, used)
		}
	}
	for _, used := range uses {
		i.users[used] = append(i.users[used], user.Name)
	}
	i.uses[user] = uses
	if len(uses) == 0 {
		delete(i.uses, user)
	}
}
