package harness

import (
	"fmt"
	"os"

	"golang.org/x/sys/unix"

	"github.com/flagmatrix/flagmatrix/internal/kernel"
)

// maxSlots is FMH_SLOTS in c/serve.h.
const maxSlots = 4096

// memory holds the blocks of a client's workers. Block i lies at i*BlockSize in
// a nameless file that every local harness maps.
type memory struct {
	file   *os.File // nil if the harness is launched, and so shares no memory
	blocks []kernel.Block
	free   []int
}

func (m *memory) inUse() bool { return len(m.free) < len(m.blocks) }

func (m *memory) take() (slot int, err error) {
	if last := len(m.free) - 1; last >= 0 {
		slot, m.free = m.free[last], m.free[:last]
		return slot, nil
	}
	slot = len(m.blocks)
	switch {
	case slot == maxSlots:
		return 0, fmt.Errorf("a probe program cannot serve more than %d workers", maxSlots)
	case m.file == nil:
		m.blocks = append(m.blocks, kernel.NewBlock())
		return slot, nil
	}
	offset := int64(slot) * kernel.BlockSize
	if err := growShared(m.file, offset, kernel.BlockSize); err != nil {
		return 0, fmt.Errorf("cannot make shared memory: %w", err)
	}
	block, err := unix.Mmap(int(m.file.Fd()), offset, kernel.BlockSize, unix.PROT_READ|unix.PROT_WRITE, unix.MAP_SHARED)
	if err != nil {
		return 0, fmt.Errorf("cannot map shared memory: %w", err)
	}
	m.blocks = append(m.blocks, block)
	return slot, nil
}

func (m *memory) release() {
	if m.file != nil {
		for _, block := range m.blocks {
			_ = unix.Munmap(block) // fails only for a range that we did not map
		}
		closeAll(m.file)
	}
	*m = memory{}
}
