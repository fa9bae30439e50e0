//! Models as bytes: a format number, the fields, and a checksum of both.

use serde::{Serialize, de::DeserializeOwned};

use crate::error::{Error, Result};

pub const FORMAT: u8 = 1;

pub trait Stored: Serialize + DeserializeOwned {
    /// Whether every invariant holds that the model's methods rely on.
    fn is_sound(&self) -> bool;

    fn to_bytes(&self) -> Result<Vec<u8>> {
        let mut bytes = postcard::to_extend(self, vec![FORMAT]).map_err(damaged)?;
        bytes.extend(crc32fast::hash(&bytes).to_le_bytes());
        Ok(bytes)
    }

    fn from_bytes(bytes: &[u8]) -> Result<Self> {
        let Some((sealed @ [format, fields @ ..], checksum)) = bytes.split_last_chunk() else {
            return Err(damaged("it is cut short"));
        };
        if crc32fast::hash(sealed).to_le_bytes() != *checksum {
            return Err(damaged("its checksum is wrong"));
        }
        if *format != FORMAT {
            return Err(Error::Invalid(format!(
                "The model is stored in format {format}, and this spanlearn reads format \
                 {FORMAT}. Upgrade spanlearn."
            )));
        }
        let model: Self = postcard::from_bytes(fields).map_err(damaged)?;
        if !model.is_sound() {
            return Err(damaged("its parts do not fit together"));
        }
        Ok(model)
    }
}

fn damaged(cause: impl std::fmt::Display) -> Error {
    Error::Damaged(cause.to_string())
}
