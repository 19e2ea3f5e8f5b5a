//! Prefix codes for symbols whose counts are known, in deflate's canonical form (RFC 1951, 3.2.2).

/// A symbol's code, with its first bit lowest.
#[derive(Clone, Copy, Default)]
pub(super) struct Code {
    pub bits: u16,
    pub len: u8,
}

/// Sets blank `codes` to at most `max_len` bits. They fill the code space, as some readers insist.
pub(super) fn assign(counts: &[u32], max_len: u8, codes: &mut [Code]) {
    let mut used: Vec<_> = (0..counts.len()).filter(|symbol| counts[*symbol] > 0).collect();
    let spare = (0..counts.len()).filter(|symbol| counts[*symbol] == 0);
    used.extend(spare.take(2_usize.saturating_sub(used.len())));
    let mut keys: Vec<_> = used.into_iter().map(|symbol| u64::from(counts[symbol]) << 16 | symbol as u64).collect();
    keys.sort_unstable();
    let used: Vec<_> = keys.into_iter().map(|key| usize::from(key as u16)).collect();

    // Raising the rarest counts makes the tree shallower, and in the end level.
    let mut floor = 1;
    let depths = loop {
        let depths = depths(used.iter().map(|symbol| counts[*symbol].max(floor)).collect());
        if depths.iter().all(|depth| *depth <= max_len) {
            break depths;
        }
        floor *= 4;
    };

    let (mut of_len, mut next) = ([0_u32; 16], [0_u32; 16]);
    for (symbol, len) in used.into_iter().zip(depths) {
        codes[symbol].len = len;
        of_len[usize::from(len)] += 1;
    }
    for len in 1..16 {
        next[len] = (next[len - 1] + of_len[len - 1]) << 1;
    }
    for code in codes.iter_mut().filter(|code| code.len > 0) {
        let next = &mut next[usize::from(code.len)];
        code.bits = (*next as u16).reverse_bits() >> (16 - code.len);
        *next += 1;
    }
}

/// The depth of each leaf in Huffman's tree, for two or more weights in rising order.
fn depths(mut weights: Vec<u32>) -> Vec<u8> {
    let leaves = weights.len();
    let mut parents = vec![0; 2 * leaves - 1];
    // Inner nodes are made in rising order too, so the lightest of all heads one of two queues.
    let (mut leaf, mut inner) = (0, leaves);
    for parent in leaves..parents.len() {
        let mut weight = 0;
        for _ in 0..2 {
            let is_leaf = leaf < leaves && (inner == parent || weights[leaf] <= weights[inner]);
            let child = if is_leaf { &mut leaf } else { &mut inner };
            weight += weights[*child];
            parents[*child] = parent;
            *child += 1;
        }
        weights.push(weight);
    }
    let mut depths = vec![0; parents.len()];
    for node in (0..parents.len() - 1).rev() {
        depths[node] = depths[parents[node]] + 1;
    }
    depths.truncate(leaves);
    depths
}
