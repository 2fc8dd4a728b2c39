package cli

import (
	"errors"
	"os"

	"github.com/prometheus/procfs"
	"golang.org/x/sys/unix"
)

// unmapStartupCode drops the binary's code from the resident set. Initializing all packages has mapped most of it,
// and the kernel maps again what still runs. Data is left alone, since the loader may have relocated it.
func unmapStartupCode() error {
	self, selfErr := procfs.Self()
	binary, binaryErr := os.Executable()
	if err := errors.Join(selfErr, binaryErr); err != nil {
		return err
	}
	mappings, err := self.ProcMaps()
	for _, mapping := range mappings {
		if mapping.Pathname != binary || !mapping.Perms.Execute {
			continue
		}
		length := mapping.EndAddr - mapping.StartAddr
		if _, _, errno := unix.Syscall(unix.SYS_MADVISE, mapping.StartAddr, length, unix.MADV_DONTNEED); errno != 0 {
			return errno
		}
	}
	return err
}
