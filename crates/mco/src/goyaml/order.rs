//! go-yaml's order of map keys: runs of digits compare as numbers, and letters come last.

use std::cmp::Ordering;

/// An insertion sort: go-yaml's comparison is not a total order, on which the standard sort may panic.
/// Keys arrive in byte order, which is nearly this one.
pub fn sort<T>(members: &mut [(&String, T)]) {
    for end in 1..members.len() {
        let mut at = end;
        while at > 0 && compare(members[at].0, members[at - 1].0) == Ordering::Less {
            members.swap(at, at - 1);
            at -= 1;
        }
    }
}

fn compare(a: &str, b: &str) -> Ordering {
    let Some(((at, x), y)) = a.char_indices().zip(b.chars()).find(|((_, x), y)| x != y) else {
        return a.len().cmp(&b.len());
    };
    if x.is_alphabetic() || y.is_alphabetic() {
        return (x.is_alphabetic(), x).cmp(&(y.is_alphabetic(), y));
    }
    // A zero in the middle of a number is not a leading zero.
    let inside_number = a[..at]
        .bytes()
        .rev()
        .take_while(u8::is_ascii_digit)
        .any(|digit| digit != b'0');
    let start = i64::from(inside_number && (x == '0' || y == '0'));
    let number = |text: &str| {
        let digits = text[at..].bytes().take_while(u8::is_ascii_digit);
        digits.fold((start, 0), |(n, len), d| {
            (
                n.wrapping_mul(10).wrapping_add(i64::from(d - b'0')),
                len + 1,
            )
        })
    };
    (number(a), x).cmp(&(number(b), y))
}
