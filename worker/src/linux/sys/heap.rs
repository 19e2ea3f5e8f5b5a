//! Steers glibc's allocator so that it needs only `brk`, and gets huge pages.

use std::hint::black_box;

const HUGE_PAGE: usize = 2 << 20;
/// Ordinary pages before the first huge one: an idle worker and a tiny job touch no more.
const SMALL_START: usize = 32 << 10;
/// Reserving is free until a page is touched, but the kernel refuses more than the machine has.
const MAX_RESERVED: u64 = 1 << 30;

unsafe extern "C" {
    /// The linker's mark for the end of static data, after which the heap lies.
    static _end: u8;
}

pub fn page_size() -> usize {
    // SAFETY: sysconf has no preconditions.
    unsafe { libc::sysconf(libc::_SC_PAGESIZE) as usize }
}

/// Whether Rust's global allocator hands out memory from the `brk` heap.
pub fn allocator_uses_brk() -> bool {
    let probe = black_box(Box::new(0_u8));
    // SAFETY: an increment of zero only reads the break.
    let heap_end = unsafe { libc::sbrk(0) }.addr();
    // mimalloc and jemalloc can leave glibc's heap empty, and the range with it.
    ((&raw const _end).addr()..heap_end).contains(&(&raw const *probe).addr())
}

/// No `mmap` for large blocks or for threads, and no shrinking.
pub fn keep_allocator_to_brk() {
    for (setting, value) in [(libc::M_MMAP_MAX, 0), (libc::M_ARENA_MAX, 1), (libc::M_TRIM_THRESHOLD, -1)] {
        // SAFETY: mallopt takes the allocator's own locks.
        unsafe { libc::mallopt(setting, value) };
    }
}

/// Before glibc 2.37, the first `qsort` of over 1 KiB asks the kernel how much memory there is.
pub fn warm_qsort() {
    extern "C" fn equal(_: *const libc::c_void, _: *const libc::c_void) -> libc::c_int {
        0
    }
    let mut items = [0_u64; 256];
    // SAFETY: the pointer, count and size describe `items`.
    unsafe { libc::qsort(items.as_mut_ptr().cast(), items.len(), size_of::<u64>(), Some(equal)) };
}

/// Grows the heap at once by at most `limit` bytes, and asks for huge pages there: the faults of a
/// cold heap would halve the speed of a PDF. Where either is refused, the heap grows as usual.
pub fn reserve_huge_heap(limit: u64) {
    let len = limit.min(MAX_RESERVED) as usize;
    if len < 4 * HUGE_PAGE {
        return;
    }
    // SAFETY: `block` is ours until it is freed, the advice lies within it and changes no content,
    // and the filler is never used.
    unsafe {
        let block = black_box(libc::malloc(len));
        if block.is_null() {
            return;
        }
        let skip = (block.addr() + 2 * SMALL_START).next_multiple_of(HUGE_PAGE) - block.addr();
        libc::madvise(block.byte_add(skip), (len - skip) / HUGE_PAGE * HUGE_PAGE, libc::MADV_HUGEPAGE);
        // Keeping the start of the block as a filler moves later allocations up to the huge pages.
        black_box(libc::realloc(block, skip - SMALL_START));
    }
}
