package proc

import (
	"io"
	"os/exec"
	"slices"
	"strconv"
	"sync"
	"syscall"
)

// watchdogScript reads lists of process groups, one a line, and kills the last
// list when its input ends. That happens when this program exits for any
// reason, SIGKILL included, which no handler of ours could see.
const watchdogScript = `while read -r line; do live=$line; done; for g in $live; do kill -s KILL -- "-$g"; done`

// groups are the process groups of the children that have not been waited for.
var groups = groupSet{live: map[*Child]bool{}}

type groupSet struct {
	mu   sync.Mutex
	live map[*Child]bool
	// reserved are the groups that outlast their children, and idle those of them with none.
	reserved, idle []int
}

var watchdog = sync.OnceValue(func() io.Writer {
	cmd := exec.Command("/bin/sh", "-c", watchdogScript)
	cmd.SysProcAttr, cmd.Dir, cmd.Env = ownGroup(), "/", []string{}
	input, err := cmd.StdinPipe()
	if err != nil || cmd.Start() != nil {
		return io.Discard // children still end on a time-out or an interrupt
	}
	return input
})

// reserve returns an empty group that the watchdog already knows, or zero. A
// child may start others long before this program gets to tell of it.
func (s *groupSet) reserve() int {
	s.mu.Lock()
	defer s.mu.Unlock()
	if last := len(s.idle) - 1; last >= 0 {
		id := s.idle[last]
		s.idle = s.idle[:last]
		return id
	}
	id := lastingGroup()
	if id != 0 {
		s.reserved = append(s.reserved, id)
	}
	s.publish()
	return id
}

func (s *groupSet) release(id int) {
	s.mu.Lock()
	defer s.mu.Unlock()
	if id != 0 {
		s.idle = append(s.idle, id)
	}
}

func (s *groupSet) add(c *Child) {
	s.mu.Lock()
	defer s.mu.Unlock()
	s.live[c] = true
	s.publish()
}

func (s *groupSet) remove(c *Child) {
	s.mu.Lock()
	wasLive := s.live[c]
	delete(s.live, c)
	s.publish()
	s.mu.Unlock()
	if wasLive {
		s.release(c.group)
	}
}

// kill leaves a removed child's groups alone, since they may be another's by now.
func (s *groupSet) kill(c *Child) {
	s.mu.Lock()
	defer s.mu.Unlock()
	// A child such as timeout(1) leaves the reserved group to lead its own.
	for _, id := range []int{c.group, c.cmd.Process.Pid} {
		if s.live[c] && id != 0 {
			_ = syscall.Kill(-id, syscall.SIGKILL) // fails only if the group is gone
		}
	}
}

func (s *groupSet) publish() {
	ids := slices.Clone(s.reserved)
	for c := range s.live {
		ids = append(ids, c.cmd.Process.Pid)
	}
	var line []byte
	for _, id := range ids {
		line = append(strconv.AppendInt(line, int64(id), 10), ' ')
	}
	_, _ = watchdog().Write(append(line, '\n')) // a lost watchdog is no reason to stop working
}
