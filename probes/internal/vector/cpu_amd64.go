package vector

import "golang.org/x/sys/cpu"

// hasAVX2 stands for F16C too, which every processor with AVX2 and FMA has.
var hasAVX2 = cpu.X86.HasAVX2 && cpu.X86.HasFMA
