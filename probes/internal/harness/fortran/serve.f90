! The harness of Fortran kernels: c/wire.h, c/cpu.h and c/serve.h over again, since flang compiles no C.
! It is built with the flags under test, so it is Fortran 2003, names each kind, and does no real arithmetic.
! It calls only the C library, since flang may be installed without its own, which would initialise an unsaved c_ptr.
module fmh_harness
  use, intrinsic :: iso_c_binding
  use fmh_kernels, only: fmh_find, fmh_compare
  implicit none
  private
  public :: fmh_serve

  integer, parameter :: i1 = c_int8_t, i8 = c_int64_t
  integer(i8), parameter :: plane = 65536, block_bytes = 5 * plane * 8, header = 16, trailer = 5, page = 4096
  integer(i8), parameter :: stride = 1024, margin = 256, slots = 4096, magic = 827147903
  integer(i8), parameter :: places(0:4) = [0, 1, 2, 4, 3], results = 4
  integer(i8), parameter :: ask_open = 1, ask_single = 3, ask_time = 4
  integer(i8), parameter :: ok = 16, failed = 17, no_device = 18, unsupported = 19, started = 23
  logical, parameter :: little = transfer([1_i1, 0_i1], 0_c_int16_t) == 1

  type, bind(c) :: poll_entry
    integer(c_int) :: descriptor
    integer(c_short) :: events, happened
  end type

  type, bind(c) :: block_type
    integer(i1) :: bytes(block_bytes)
  end type

  integer(i1), save :: request(0:block_bytes + page), reply(0:plane * 8 + page)
  integer(i8), save :: at, length, reply_length
  integer(c_int), save :: input = 0, output
  logical, save :: shared

  abstract interface
    subroutine kernel_type(first, n) bind(c)
      import
      type(c_ptr), value :: first
      integer(c_size_t), value :: n
    end subroutine
  end interface

  interface
    integer(c_intptr_t) function c_read(descriptor, bytes, n) bind(c, name="read")
      import
      integer(c_int), value :: descriptor
      integer(i1) :: bytes(*)
      integer(c_size_t), value :: n
    end function
    integer(c_intptr_t) function c_write(descriptor, bytes, n) bind(c, name="write")
      import
      integer(c_int), value :: descriptor
      integer(i1) :: bytes(*)
      integer(c_size_t), value :: n
    end function
    subroutine c_poll(wanted, n, timeout) bind(c, name="poll")
      import
      type(poll_entry) :: wanted
      integer(c_long), value :: n
      integer(c_int), value :: timeout
    end subroutine
    integer(c_intptr_t) function c_mmap(address, n, protection, flags, descriptor, offset) bind(c, name="mmap")
      import
      type(c_ptr), value :: address
      integer(c_size_t), value :: n
      integer(c_int), value :: protection, flags, descriptor
      integer(c_long), value :: offset
    end function
    integer(c_intptr_t) function c_valloc(n) bind(c, name="valloc")
      import
      integer(c_size_t), value :: n
    end function
    type(c_ptr) function c_fopen(path, mode) bind(c, name="fopen")
      import
      character(kind=c_char) :: path(*), mode(*)
    end function
    integer(c_size_t) function c_fread(text, each, n, stream) bind(c, name="fread")
      import
      character(kind=c_char) :: text(*)
      integer(c_size_t), value :: each, n
      type(c_ptr), value :: stream
    end function
    subroutine c_uname(names) bind(c, name="uname")
      import
      character(kind=c_char) :: names(*)
    end subroutine
    subroutine c_unlink(path) bind(c, name="unlink")
      import
      character(kind=c_char) :: path(*)
    end subroutine
    integer(c_int) function c_dup(descriptor) bind(c, name="dup")
      import
      integer(c_int), value :: descriptor
    end function
    subroutine c_dup2(from, to) bind(c, name="dup2")
      import
      integer(c_int), value :: from, to
    end subroutine
    subroutine c_alarm(seconds) bind(c, name="alarm")
      import
      integer(c_int), value :: seconds
    end subroutine
    subroutine c_timespec_get(time, base) bind(c, name="timespec_get")
      import
      integer(c_long) :: time(2)
      integer(c_int), value :: base
    end subroutine
    subroutine c_exit(status) bind(c, name="_exit")
      import
      integer(c_int), value :: status
    end subroutine
  end interface

contains

  subroutine die(why)
    character(*), intent(in) :: why
    reply_length = 0
    call put_text(why)
    call put(1_i8, 10_i8)
    if (c_write(2_c_int, reply, int(reply_length, c_size_t)) < 0) call c_exit(71_c_int)
    call c_exit(70_c_int)
  end subroutine

  ! Numbers travel little-endian, whatever this machine is.
  integer(i8) function take(width)
    integer(i8), intent(in) :: width
    integer(i8) :: i
    if (at + width > length) call die("a request is too short")
    take = 0
    do i = width - 1, 0, -1
      take = ior(ishft(take, 8), iand(int(request(at + i), i8), 255_i8))
    end do
    at = at + width
  end function

  integer(i1) function low_byte(word)
    integer(i8), intent(in) :: word
    low_byte = int(iand(word, 127_i8) - iand(word, 128_i8), i1)
  end function

  subroutine put(width, word)
    integer(i8), intent(in) :: width, word
    integer(i8) :: i
    do i = 0, width - 1
      reply(reply_length + i) = low_byte(ishft(word, -8 * i))
    end do
    reply_length = reply_length + width
  end subroutine

  ! The text ends with a zero, as in C.
  subroutine take_text(text)
    character(*), intent(out) :: text
    integer(i8) :: i, n, letter
    n = take(4_i8)
    do i = 1, n + 1
      letter = take(1_i8)
      if (i <= len(text, i8)) text(i:i) = char(merge(letter, 0_i8, i < len(text, i8)))
    end do
  end subroutine

  subroutine put_text(text)
    character(*), intent(in) :: text
    integer(i8) :: i
    do i = 1, len(text, i8)
      call put(1_i8, ichar(text(i:i), i8))
    end do
  end subroutine

  subroutine put_field(text)
    character(*), intent(in) :: text
    call put(4_i8, len(text, i8))
    call put_text(text)
    call put(1_i8, 0_i8)
  end subroutine

  ! Adler-32. No frame is long enough for the sums to overflow.
  integer(i8) function checksum(bytes, n)
    integer(i1), intent(in) :: bytes(*)
    integer(i8), intent(in) :: n
    integer(i8) :: a, b, i
    a = 1
    b = 0
    do i = 1, n
      a = a + iand(int(bytes(i), i8), 255_i8)
      b = b + a
    end do
    checksum = mod(b, 65521_i8) * 65536 + mod(a, 65521_i8)
  end function

  ! Fortran cannot see errno, so any failure is taken for an interrupt or a non-blocking
  ! descriptor, until it has happened often. The program ends when the parent has gone.
  subroutine move(sending, first, last)
    logical, intent(in) :: sending
    integer(i8), intent(in) :: first, last
    integer(i8) :: next, moved, failures
    type(poll_entry), save :: wanted
    wanted%descriptor = merge(output, input, sending)
    wanted%events = merge(4_c_short, 1_c_short, sending)
    next = first
    failures = 0
    do while (next < last)
      if (sending) then
        moved = c_write(output, reply(next), int(last - next, c_size_t))
      else
        moved = c_read(input, request(next), int(last - next, c_size_t))
      end if
      failures = merge(failures + 1, 0_i8, moved < 0)
      if (moved == 0 .or. failures > 100) call c_exit(0_c_int)
      if (moved < 0) call c_poll(wanted, 1_c_long, -1_c_int)
      next = next + max(moved, 0_i8)
    end do
  end subroutine

  subroutine receive(asked, sequence)
    integer(i8), intent(out) :: asked, sequence
    integer(i8) :: payload
    call move(.false., 0_i8, header)
    at = 0
    length = header
    if (take(4_i8) /= magic) call die("a request was damaged on its way")
    asked = take(4_i8)
    sequence = take(4_i8)
    payload = take(4_i8)
    if (payload > block_bytes) call die("a request was damaged on its way")
    length = header + payload + trailer
    call move(.false., header, length)
    at = header + payload
    if (take(4_i8) /= checksum(request, header + payload)) call die("a request was damaged on its way")
    at = header
    length = header + payload
  end subroutine

  subroutine send(status, sequence)
    integer(i8), intent(in) :: status, sequence
    integer(i8) :: whole
    whole = reply_length
    reply_length = 0
    call put(4_i8, magic)
    call put(4_i8, status)
    call put(4_i8, sequence)
    call put(4_i8, whole - header)
    reply_length = whole
    call put(4_i8, checksum(reply, whole))
    call put(1_i8, 10_i8)
    call move(.true., 0_i8, reply_length)
    reply_length = header
  end subroutine

  integer(i8) function serve_open()
    character(4096) :: text
    integer(i8) :: first, field, n
    type(c_ptr), save :: stream
    call take_text(text)
    if (fmh_compare(text, "cpu" // c_null_char) /= 0) then
      call put_text("Fortran runs only on cpu")
      serve_open = no_device
      return
    end if
    stream = c_fopen("/proc/cpuinfo" // c_null_char, "r" // c_null_char)
    if (c_associated(stream)) then
      n = c_fread(text, 1_c_size_t, 4095_c_size_t, stream)
      call put_field("cpuinfo")
      call put_field(text(:n))
    end if
    ! The machine is the fifth of the names, whose length differs between systems.
    do n = 1, len(text, i8)
      text(n:n) = c_null_char
    end do
    call c_uname(text)
    field = 1
    first = 1
    do n = 2, len(text, i8)
      if (ichar(text(n - 1:n - 1)) == 0 .and. ichar(text(n:n)) /= 0) then
        field = field + 1
        first = n
      else if (field == 5 .and. ichar(text(n:n)) == 0) then
        exit
      end if
    end do
    call put_field("machine")
    call put_field(text(first:n - 1))
    serve_open = ok
  end function

  ! Blocks are aligned to pages, so a loop that peels for alignment peels nothing.
  integer(c_intptr_t) function block_of(slot)
    integer(i8), intent(in) :: slot
    integer(c_intptr_t), save :: addresses(0:slots - 1) = 0
    if (slot >= slots) call die("a request names no block")
    if (addresses(slot) == 0 .and. shared) then
      addresses(slot) = c_mmap(c_null_ptr, int(block_bytes, c_size_t), 3_c_int, 1_c_int, 5_c_int, int(slot * block_bytes, c_long))
    else if (addresses(slot) == 0) then
      addresses(slot) = c_valloc(int(block_bytes, c_size_t))
    end if
    if (addresses(slot) == 0 .or. addresses(slot) == -1) call die("cannot get the memory for a block")
    block_of = addresses(slot)
  end function

  integer(i8) function take_varint()
    integer(i8) :: shift, byte
    take_varint = 0
    do shift = 0, 63, 7
      byte = take(1_i8)
      take_varint = ior(take_varint, ishft(iand(byte, 127_i8), shift))
      if (byte < 128) exit
    end do
  end function

  ! The sum of two words as unsigned numbers: an overflow would trap under -ftrapv.
  integer(i8) function wrapped(a, b)
    integer(i8), intent(in) :: a, b
    integer(i8) :: low
    low = ibits(a, 0, 32) + ibits(b, 0, 32)
    wrapped = ior(ishft(ishft(a, -32) + ishft(b, -32) + ishft(low, -32), 32), ibits(low, 0, 32))
  end function

  subroutine take_plane(bytes, width, n)
    integer(i8), intent(in) :: width, n
    integer(i1), intent(out) :: bytes(0:width - 1, n)
    integer(i8) :: i, j, word, step, change, run
    logical :: raw
    raw = take(1_i8) == 0
    word = 0
    step = 0
    run = 0
    do i = 1, n
      if (raw) then
        word = take(width)
      else
        if (run == 0) then
          change = take_varint()
          run = 1
          if (change == 0) run = take_varint()
          step = wrapped(step, merge(not(ishft(change, -1)), ishft(change, -1), btest(change, 0)))
        end if
        word = wrapped(word, step)
        run = run - 1
      end if
      do j = 0, width - 1
        bytes(merge(j, width - 1 - j, little), i) = low_byte(ishft(word, -8 * j))
      end do
    end do
  end subroutine

  integer(i8) function now()
    integer(c_long) :: time(2)
    call c_timespec_get(time, 1_c_int)
    now = time(1) * 1000000000_i8 + time(2)
  end function

  integer(i8) function serve_job(asked)
    integer(i8), intent(in) :: asked
    character(512) :: symbol
    integer(i8) :: width, arity, n, repeats, padded, i, j, first, began
    type(block_type), pointer :: held
    logical :: resized
    integer(c_intptr_t), target, save :: address
    type(c_ptr), pointer :: memory
    type(c_funptr), volatile, save :: opaque
    type(c_funptr), save :: found
    procedure(kernel_type), pointer :: kernel
    call take_text(symbol)
    address = block_of(take(4_i8))
    call c_f_pointer(c_loc(address), memory)
    call c_f_pointer(memory, held)
    width = take(4_i8)
    arity = take(4_i8)
    n = take(4_i8)
    repeats = take(4_i8)
    if (width > 8 .or. arity > results .or. n < 1 .or. n > plane) call die("a request is out of range")
    call fmh_find(symbol, found, resized)
    serve_job = merge(unsupported, failed, resized)
    if (resized) then
      call put_text("under these flags Fortran has no such type: they give its kind another width")
      return
    else if (.not. c_associated(found)) then
      call put_text("the program has no such kernel")
      return
    end if
    ! No optimiser can see which kernel is called, so each stays a function of its own.
    opaque = found
    call c_f_procpointer(opaque, kernel)

    ! The padding repeats the last input, which can trap or be slow only if a real one does.
    padded = min((n + margin + stride - 1) / stride * stride, plane)
    do i = 0, arity - 1
      first = places(i) * plane * width
      if (.not. shared) call take_plane(held%bytes(first + 1), width, n)
      do j = first + n * width + 1, first + padded * width
        held%bytes(j) = held%bytes(j - width)
      end do
    end do
    first = places(results) * plane * width
    do j = first + 1, first + merge(0_i8, n * width, shared)
      held%bytes(j) = 90_i1
    end do

    if (asked == ask_time) then
      began = now()
      do i = 1, repeats
        call kernel(memory, int(padded, c_size_t))
      end do
      call put(8_i8, now() - began)
      call put(8_i8, repeats * padded)
    else if (asked == ask_single) then
      do i = 0, n - 1
        call kernel(c_loc(held%bytes(i * width + 1)), 1_c_size_t)
      end do
    else
      call kernel(memory, int(padded, c_size_t))
    end if
    if (asked /= ask_time .and. .not. shared) then
      call put(1_i8, 0_i8)
      do i = 0, n * width - 1
        reply(reply_length + i) = held%bytes(first + 1 + merge(i, ieor(i, width - 1), little))
      end do
      reply_length = reply_length + n * width
    end if
    serve_job = ok
  end function

  subroutine fmh_serve(self, how)
    character(kind=c_char), intent(in) :: self(*), how(*)
    logical :: staged
    integer(i8) :: asked, sequence, status
    integer(c_int) :: seconds
    shared = fmh_compare(how, "--shared" // c_null_char) == 0
    staged = fmh_compare(how, "--staged" // c_null_char) == 0
    if (shared) then
      input = 3
      output = 4
    else if (fmh_compare(how, "--stream" // c_null_char) == 0 .or. staged) then
      if (staged) call c_unlink(self)
      ! What the code under test prints must not land inside a frame.
      output = c_dup(1_c_int)
      call c_dup2(2_c_int, 1_c_int)
    else
      call die("this program is started by flagmatrix")
    end if
    reply_length = header
    call send(started, 0_i8)
    do
      call receive(asked, sequence)
      seconds = int(take(4_i8), c_int)
      ! The parent cannot kill a kernel that hangs on another machine.
      if (.not. shared) call c_alarm(seconds)
      if (asked == ask_open) then
        status = serve_open()
      else
        status = serve_job(asked)
      end if
      if (.not. shared) call c_alarm(0_c_int)
      call send(status, sequence)
    end do
  end subroutine
end module

#ifdef FMH_NO_RUN_TIME
integer(c_int) function fmh_c_main(n, arguments) bind(c, name="main")
  use, intrinsic :: iso_c_binding
  use fmh_harness
  implicit none
  integer(c_int), value :: n
  type(c_ptr), intent(in) :: arguments(*)
  character(4096), pointer :: self, how
  call c_f_pointer(arguments(1), self)
  call c_f_pointer(arguments(min(n, 2_c_int)), how)
  call fmh_serve(self, how)
  fmh_c_main = 0
end function
#else
program fmh_main
  use fmh_harness
  implicit none
  character(4096) :: self, how
  call get_command_argument(0, self)
  call get_command_argument(1, how)
  call fmh_serve(trim(self) // achar(0), trim(how) // achar(0))
end program
#endif
