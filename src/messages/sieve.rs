//! A fast test that fails for nearly every line of a log.
//!
//! Logs are most of what is read, and a general search for this many words ran at under 1 GB/s. This one looks up
//! only every fourth position: a sign of seven bytes or more covers one of those whole.

use std::sync::LazyLock;

/// Each phrase that counts outside a reason holds one of these, as do tables.
/// Only a sign's first seven bytes are looked up, so it starts with no word that logs are full of, such as "config".
#[rustfmt::skip]
const SIGNS: &[&str] = &[
    "rendered-", "egraded", "cilable", "iliation failed", "mismatch for", "machine-config", "achineconfig", "MachineConfig", "on-disk",
    "o drain", "drain exceeded", "drain complete", "drain took", "Drain failed", "Draining", " cordon", "uncordon",
    "evicting", "is reporting", "upgrade failure", "not stat file", "expected ",
    "validation: ", "section contains", "FIPS flag", "KubeletConfig", "elet config", "invalid ", "g for req",
    "Ignition config", "extension", "OS image", "date OS", "rpm-ostree", "for pool", "is not valid", "ControllerConfigTo",
    "manage node", "bootstrap mode", "bootstrap manifests", "MCC[BOOTSTRAP]", "bootkube", "some manifests", "initiating reboot",
    "ctrcfg key", "run pivot", "custom roles", "is paused and", "g. Status", "not progressed", "not fetch config",
    "completion annotation", "desired config", "Completing ", "Install complete", "refusing to serve", "GET result", "DEGRADED", "SchedulingDisabled",
];

const STEP: usize = 4;
const SLOTS: usize = 1 << 14;

/// Where four bytes stand in which sign.
struct Place {
    sign: &'static [u8],
    offset: usize,
}

struct Sieve {
    /// By the hash of four bytes: an index into `places`, or 0 if no sign has them.
    slots: [u8; SLOTS],
    places: Vec<Vec<Place>>,
}

fn hash(bytes: [u8; STEP]) -> usize {
    (u32::from_le_bytes(bytes).wrapping_mul(0x9e37_79b1) >> (u32::BITS - SLOTS.ilog2())) as usize
}

static SIEVE: LazyLock<Sieve> = LazyLock::new(|| {
    let mut sieve = Sieve {
        slots: [0; SLOTS],
        places: vec![Vec::new()],
    };
    for sign in SIGNS.iter().map(|sign| sign.as_bytes()) {
        for (offset, bytes) in sign.array_windows().take(STEP).enumerate() {
            let slot = &mut sieve.slots[hash(*bytes)];
            if *slot == 0 {
                *slot = u8::try_from(sieve.places.len()).expect("the signs are few");
                sieve.places.push(Vec::new());
            }
            sieve.places[usize::from(*slot)].push(Place { sign, offset });
        }
    }
    sieve
});

/// The first step at which some sign may stand. A loop of its own, and unrolled, it runs twice as fast.
#[inline(never)]
fn first_candidate(slots: &[u8; SLOTS], steps: &[[u8; STEP]]) -> Option<usize> {
    const UNROLLED: usize = 4;
    let among = |steps: &[[u8; STEP]]| steps.iter().position(|bytes| slots[hash(*bytes)] != 0);
    let (blocks, rest) = steps.as_chunks::<UNROLLED>();
    for (number, block) in blocks.iter().enumerate() {
        if let Some(step) = among(block) {
            return Some(number * UNROLLED + step);
        }
    }
    Some(blocks.len() * UNROLLED + among(rest)?)
}

/// It misses a phrase that was wrapped.
pub fn may_matter(text: &[u8]) -> bool {
    let Sieve { slots, places } = &*SIEVE;
    let stands_at = |at: usize, place: &Place| {
        let rest = at
            .checked_sub(place.offset)
            .map_or(&[][..], |start| &text[start..]);
        // Most candidates fail on one byte, which spares the comparison.
        rest.get(place.sign.len() - 1) == place.sign.last() && rest.starts_with(place.sign)
    };
    let (steps, _) = text.as_chunks();
    let mut step = 0;
    while let Some(skipped) = first_candidate(slots, &steps[step..]) {
        step += skipped;
        let places = &places[usize::from(slots[hash(steps[step])])];
        if places.iter().any(|place| stands_at(step * STEP, place)) {
            return true;
        }
        step += 1;
    }
    false
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn every_sign_is_found_at_every_position() {
        for sign in SIGNS {
            assert!(sign.len() >= 2 * STEP - 1, "{sign}");
            for padding in 0..10 * STEP {
                assert!(
                    may_matter(format!("{}{sign}", "x".repeat(padding)).as_bytes()),
                    "{sign}"
                );
            }
        }
        assert!(!may_matter(
            b"I0105 sync.go:80] reconcile the config of a node, retry"
        ));
    }
}
