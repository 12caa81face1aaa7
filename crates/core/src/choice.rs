//! Enums whose variants have names on the command line.

/// Declares a public enum with `ALL`, `name`, `Display` and `FromStr`.
#[macro_export]
macro_rules! _choice {
    ($(#[$meta:meta])* $name:ident, $noun:literal { $($(#[$variant_meta:meta])* $variant:ident = $text:literal,)+ }) => {
        $(#[$meta])*
        #[derive(Clone, Copy, Debug, PartialEq, Eq, Hash, PartialOrd, Ord)]
        pub enum $name {
            $($(#[$variant_meta])* $variant,)+
        }

        impl $name {
            /// Every choice.
            pub const ALL: &'static [Self] = &[$(Self::$variant),+];

            /// The name on the command line and in tables.
            pub fn name(self) -> &'static str {
                match self {
                    $(Self::$variant => $text,)+
                }
            }
        }

        impl std::fmt::Display for $name {
            fn fmt(&self, f: &mut std::fmt::Formatter<'_>) -> std::fmt::Result {
                f.pad(self.name())
            }
        }

        impl $crate::settings::Value for $name {
            fn value_type() -> $crate::settings::ValueType {
                $crate::settings::ValueType::Choice(vec![$($text),+])
            }

            fn from_word(word: &str) -> $crate::error::Result<Self> {
                word.parse()
            }
        }

        impl std::str::FromStr for $name {
            type Err = $crate::error::Error;

            fn from_str(text: &str) -> $crate::error::Result<Self> {
                Self::ALL.iter().copied().find(|choice| choice.name() == text).ok_or_else(|| {
                    let names = [$($text),+].join(", ");
                    $crate::error::Error::input(format!("there is no {} {text:?}; choose one of {names}", $noun))
                })
            }
        }
    };
}
pub use _choice as choice;

/// Declares chainable setters for the fields of an options struct.
#[macro_export]
macro_rules! _setters {
    ($($(#[$meta:meta])* $field:ident: $argument:ty => |$value:ident| $stored:expr;)+) => {
        $(
            $(#[$meta])*
            #[must_use]
            #[inline]
            pub fn $field(mut self, $value: $argument) -> Self {
                self.$field = $stored;
                self
            }
        )+
    };
}
pub use _setters as setters;
