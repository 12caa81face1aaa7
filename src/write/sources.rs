//! The files that a write's additions come from, so that an error can name the file and the line.

use whichalgo_core::error::Error;
use whichalgo_core::message::Field;

use super::outcome::Place;

struct SourceFile {
    name: String,
    /// What its places are called, such as `line`.
    unit: &'static str,
}

#[derive(Default)]
pub(super) struct Sources {
    files: Vec<SourceFile>,
    /// That of the next addition.
    pub place: Place,
}

impl Sources {
    /// Names the file that the next additions come from, and what its places are called.
    pub fn begin(&mut self, name: &str, unit: &'static str) {
        self.files.push(SourceFile { name: name.into(), unit });
        self.place = Place { source: self.files.len() as u32, number: 0 };
    }

    /// Further additions are the caller's own, and have no file or line.
    pub fn end(&mut self) {
        self.place = Place::default();
    }

    /// Puts the file and the line in front of an error.
    pub fn locate(&self, error: Error, place: Place) -> Error {
        let Some(source) = place.source.checked_sub(1) else { return error };
        let SourceFile { name, unit } = &self.files[source as usize];
        if place.number == 0 {
            return error.in_file(name);
        }
        error
            .at(format_args!("{name}, {unit} {}", place.number))
            .about(Field::File, name)
            .about(Field::Line, place.number)
    }

    /// The same for an error about the addition at hand.
    pub fn locate_here(&self, error: Error) -> Error {
        self.locate(error, self.place)
    }

    /// The source of an ingest that names none.
    pub fn names(&self) -> String {
        let mut names: Vec<&str> = self.files.iter().map(|file| file.name.as_str()).collect();
        names.dedup();
        if names.is_empty() { "library".into() } else { names.join(", ") }
    }
}
