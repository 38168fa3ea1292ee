//! A message about objects that are not redacted yet.
//!
//! A draft knows which of its pieces are bootdrift's own words, and which come from the input. It cannot be printed
//! or serialized. The code that redacts decides what to show of each piece.

use std::borrow::Cow;

use crate::kind::{Kind, ObjectRef};
use crate::release::{Fact, Release};

#[derive(Clone, Debug, Default, PartialEq, Eq, Hash)]
pub struct Draft(Vec<Piece>);

#[derive(Clone, Debug, PartialEq, Eq, Hash)]
pub enum Piece {
    /// A literal of the program, or a number.
    Fixed(Cow<'static, str>),
    /// One complete, unchanged string of the input, such as a name or a path.
    Quoted(String),
    /// The path of a file that the user gave.
    Path(String),
    /// Keys of the input, joined with dots.
    Field(String),
    /// Any other text. It may include a secret in any form.
    Derived(String),
}

/// Like `format!`, with `{}` only. A string from the input does not compile as an argument: pass it through
/// [`quote`], [`path`], [`field`] or `Draft::from`.
#[doc(hidden)]
#[macro_export]
macro_rules! __draft {
    ($template:literal $(, $argument:expr)* $(,)?) => {{
        // The compiler checks the number of arguments here.
        let _ = format_args!(concat!($template) $(, stringify!($argument))*);
        $crate::draft::Draft::fill($template, [$($crate::draft::ToDraft::to_draft(&$argument)),*])
    }};
}
pub use __draft as draft;

/// `value` must be a complete string of the input. A part of a secret cannot be recognised.
pub fn quote(value: impl AsRef<str>) -> Draft {
    Draft(vec![Piece::Quoted(value.as_ref().to_owned())])
}

pub fn path(path: impl AsRef<str>) -> Draft {
    Draft(vec![Piece::Path(path.as_ref().to_owned())])
}

/// The path of a field, in backticks.
pub fn field(path: impl AsRef<str>) -> Draft {
    let path = Draft(vec![Piece::Field(path.as_ref().to_owned())]);
    draft!("`{}`", path)
}

/// "a, b and 3 more".
pub fn list(items: impl IntoIterator<Item = impl ToDraft>, most: usize) -> Draft {
    let mut items = items.into_iter();
    let shown = items.by_ref().take(most).map(|item| item.to_draft());
    let shown = shown.reduce(|all, next| draft!("{}, {}", all, next));
    match items.count() {
        0 => shown.unwrap_or_default(),
        more => draft!("{} and {} more", shown.unwrap_or_default(), more),
    }
}

/// A `list` of quoted strings.
pub fn quotes(values: impl IntoIterator<Item = impl AsRef<str>>, most: usize) -> Draft {
    list(values.into_iter().map(quote), most)
}

impl Draft {
    /// Use [`draft!`] instead.
    #[doc(hidden)]
    pub fn fill<const N: usize>(template: &'static str, arguments: [Self; N]) -> Self {
        let mut arguments = arguments.into_iter();
        let mut pieces = Vec::new();
        for words in template.split("{}") {
            pieces.extend(Self::from(words).0);
            pieces.extend(arguments.next().unwrap_or_default().0);
        }
        Self(pieces)
    }

    pub fn pieces(&self) -> &[Piece] {
        &self.0
    }

    pub fn is_empty(&self) -> bool {
        self.0.is_empty()
    }

    /// The text with all its secrets.
    pub fn unredacted(&self) -> String {
        let texts = self.0.iter().map(|piece| match piece {
            Piece::Fixed(text) => text.as_ref(),
            Piece::Quoted(text) | Piece::Path(text) | Piece::Field(text) | Piece::Derived(text) => {
                text.as_str()
            }
        });
        texts.collect()
    }
}

impl From<&'static str> for Draft {
    fn from(words: &'static str) -> Self {
        let piece = (!words.is_empty()).then_some(Piece::Fixed(words.into()));
        Self(Vec::from_iter(piece))
    }
}

impl From<String> for Draft {
    fn from(text: String) -> Self {
        let piece = (!text.is_empty()).then_some(Piece::Derived(text));
        Self(Vec::from_iter(piece))
    }
}

/// An argument of [`draft!`].
pub trait ToDraft {
    fn to_draft(&self) -> Draft;
}

impl<T: ToDraft> ToDraft for &T {
    fn to_draft(&self) -> Draft {
        T::to_draft(self)
    }
}

impl ToDraft for Draft {
    fn to_draft(&self) -> Draft {
        self.clone()
    }
}

impl ToDraft for &'static str {
    fn to_draft(&self) -> Draft {
        Draft::from(*self)
    }
}

impl ToDraft for ObjectRef {
    fn to_draft(&self) -> Draft {
        draft!("{}/{}", self.kind, quote(&self.name))
    }
}

/// For types that cannot hold text of the input.
macro_rules! fixed {
    ($($type:ty),*) => {$(
        impl ToDraft for $type {
            fn to_draft(&self) -> Draft {
                Draft(vec![Piece::Fixed(self.to_string().into())])
            }
        }
    )*};
}
fixed!(usize, u32, Kind, Release, Fact);
