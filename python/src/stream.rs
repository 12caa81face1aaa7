//! Tables in and out through Arrow's PyCapsule interface.

use std::ffi::CStr;

use pyo3::prelude::*;
use pyo3::types::PyCapsule;
use whichalgo::Table;
use whichalgo::arrow_array::ffi_stream::FFI_ArrowArrayStream;

use crate::messages::exception;

const CAPSULE_NAME: &CStr = c"arrow_array_stream";

pub fn export<'py>(py: Python<'py>, table: &Table) -> PyResult<Bound<'py, PyCapsule>> {
    PyCapsule::new_with_value(py, table.to_c_stream(), CAPSULE_NAME)
}

pub fn import(source: &Bound<'_, PyAny>) -> PyResult<Table> {
    let capsule = source.call_method0("__arrow_c_stream__")?.cast_into::<PyCapsule>()?;
    let pointer = capsule.pointer_checked(Some(CAPSULE_NAME))?;
    // SAFETY: a capsule of this name holds a valid stream, which its consumer may move out.
    // `from_raw` leaves a released one behind, so the capsule's destructor frees nothing twice.
    let stream = unsafe { FFI_ArrowArrayStream::from_raw(pointer.as_ptr().cast()) };
    Table::from_c_stream(stream).map_err(exception)
}
