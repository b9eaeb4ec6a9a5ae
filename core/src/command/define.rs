//! Turns the table of commands into their types, builders and wire names, so that they cannot
//! drift apart.

/// `Name = "method" (required) [optional] {defaulted}`
macro_rules! commands {
    ($(
        $(#[$doc:meta])*
        $name:ident = $method:literal
        ($($(#[$required_doc:meta])* $required:ident: $required_type:ty),* $(,)?)
        $([$($(#[$optional_doc:meta])* $optional:ident: $optional_type:ty),* $(,)?])?
        $({$($(#[$defaulted_doc:meta])* $defaulted:ident: $defaulted_type:ty),* $(,)?})?;
    )*) => {
        /// Any command. As JSON it is the protocol's `{"method": …, "params": …}`.
        #[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize)]
        #[cfg_attr(feature = "arbitrary", derive(arbitrary::Arbitrary))]
        #[cfg_attr(feature = "schema", derive(schemars::JsonSchema))]
        #[serde(tag = "method", content = "params")]
        #[non_exhaustive]
        pub enum Command {
            $(
                #[doc = concat!("See [`", stringify!($name), "`].")]
                #[serde(rename = $method)]
                $name($name),
            )*
        }

        impl Command {
            /// Each command's name in the protocol, with the names of its parameters.
            pub const METHODS: &[(&str, &[&str])] = &[$((
                $method,
                &[
                    $(stringify!($required),)*
                    $($(stringify!($optional),)*)?
                    $($(stringify!($defaulted),)*)?
                ],
            )),*];

            /// This command's name in the protocol.
            pub fn method(&self) -> &'static str {
                match self {
                    $(Self::$name(_) => $method,)*
                }
            }

            /// The command of this name in the protocol, from its parameters alone.
            #[doc(hidden)]
            pub fn from_params<'de, D: serde::Deserializer<'de>>(
                method: &str,
                params: D,
            ) -> Result<Self, D::Error> {
                match method {
                    $($method => $name::deserialize(params).map(Self::$name),)*
                    _ => Err(serde::de::Error::unknown_variant(method, &[$($method),*])),
                }
            }

            pub(crate) fn check_bounds(&self) -> Result<(), Refusal> {
                match self {
                    $(Self::$name(command) => command.check($method),)*
                }
            }
        }

        $(
            $(#[$doc])*
            #[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize)]
            #[cfg_attr(feature = "arbitrary", derive(arbitrary::Arbitrary))]
            #[cfg_attr(feature = "schema", derive(schemars::JsonSchema))]
            #[serde(deny_unknown_fields)]
            #[non_exhaustive]
            pub struct $name {
                $($(#[$required_doc])* pub $required: $required_type,)*
                $($($(#[$optional_doc])* pub $optional: Option<$optional_type>,)*)?
                $($($(#[$defaulted_doc])* #[serde(default)] pub $defaulted: $defaulted_type,)*)?
            }

            #[allow(clippy::new_without_default, reason = "only some commands need no argument")]
            impl $name {
                /// The command with only what it requires.
                pub fn new($($required: impl Into<$required_type>),*) -> Self {
                    Self {
                        $($required: $required.into(),)*
                        $($($optional: None,)*)?
                        $($($defaulted: Default::default(),)*)?
                    }
                }

                $($(
                    $(#[$optional_doc])*
                    #[must_use]
                    pub fn $optional(mut self, $optional: impl Into<$optional_type>) -> Self {
                        self.$optional = Some($optional.into());
                        self
                    }
                )*)?

                $($(
                    $(#[$defaulted_doc])*
                    #[must_use]
                    pub fn $defaulted(mut self, $defaulted: impl Into<$defaulted_type>) -> Self {
                        self.$defaulted = $defaulted.into();
                        self
                    }
                )*)?
            }

            impl Bounded for $name {
                fn check(&self, _: &str) -> Result<(), Refusal> {
                    $(self.$required.check(stringify!($required))?;)*
                    $($(self.$optional.check(stringify!($optional))?;)*)?
                    $($(self.$defaulted.check(stringify!($defaulted))?;)*)?
                    Ok(())
                }
            }

            impl From<$name> for Command {
                fn from(command: $name) -> Self {
                    Self::$name(command)
                }
            }

            impl From<$name> for Request {
                fn from(command: $name) -> Self {
                    Self::new(command)
                }
            }
        )*
    };
}
pub(super) use commands;
