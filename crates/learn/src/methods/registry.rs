//! Turns the list of methods into the public enum, and into the types that hold any one of them trained.

/// Each entry names a `learner` or a `voting_rule`.
macro_rules! methods {
    ($(
        $(#[$meta:meta])*
        $variant:ident = $name:literal {
            $(learner: $learner:ty,)?
            $(voting_rule: $rule:ty,)?
            capabilities: $capabilities:expr,
        }
    )+) => {
        whichalgo_core::choice::choice! {
            /// A way to turn stored results into advice.
            #[derive(Default)]
            Method, "method" { $($(#[$meta])* $variant = $name,)+ }
        }

        impl Method {
            pub fn capabilities(self) -> Capabilities {
                match self {
                    $(Self::$variant => $capabilities,)+
                }
            }
        }

        /// The trained model of any method that has a learner.
        #[derive(serde::Serialize, serde::Deserialize)]
        pub(super) enum AnyLearner {
            $($($variant(Box<$learner>),)?)+
        }

        impl AnyLearner {
            /// Nothing for a method without a learner.
            pub fn fit(
                method: Method,
                training: &TrainingSet,
                settings: &Settings,
                control: &whichalgo_core::control::Control,
            ) -> whichalgo_core::error::Result<Option<Self>> {
                $($(if method == Method::$variant {
                    let model = <$learner as Learner>::fit(training, settings, control)?;
                    return Ok(Some(Self::$variant(Box::new(model))));
                })?)+
                Ok(None)
            }

            pub fn as_dyn(&self) -> &dyn Learner {
                match self {
                    $($(Self::$variant(model) => <Box<$learner>>::as_ref(model),)?)+
                }
            }
        }

        /// The trained rule of any method in which neighbours vote.
        #[derive(Clone, serde::Serialize, serde::Deserialize)]
        pub(super) enum AnyVotingRule {
            $($($variant($rule),)?)+
        }

        impl AnyVotingRule {
            /// Nothing for a method without a voting rule.
            pub fn fit(
                method: Method,
                k: usize,
                source: &mut dyn VoteSource,
            ) -> whichalgo_core::error::Result<Option<Self>> {
                $($(if method == Method::$variant {
                    return Ok(Some(Self::$variant(<$rule as VotingRule>::fit(k, source)?)));
                })?)+
                Ok(None)
            }

            pub fn as_dyn(&self) -> &dyn VotingRule {
                match self {
                    $($(Self::$variant(rule) => rule as &$rule,)?)+
                }
            }
        }
    };
}
pub(super) use methods;
