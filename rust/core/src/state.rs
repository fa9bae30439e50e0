//! Models as bytes: a version, a record, and a checksum of both.
//!
//! A record is plain data, apart from the struct that does the work, so that struct is free to
//! change. A released record never changes: a new one takes the next version and an upgrade step.

use std::cell::Cell;
use std::fmt::{self, Display};
use std::marker::PhantomData;

use postcard::ser_flavors::Flavor;
use serde::de::{self, DeserializeOwned, SeqAccess, Visitor};
use serde::{Deserialize, Deserializer, Serialize};

use crate::error::{Error, Result, ensure};
use crate::memory::{filled, push, reserve, with_capacity};

pub trait Versioned: Sized {
    /// The version that is written. Every version from 1 up to this one can be read.
    const VERSION: u8;
    /// Each `Vec` in it carries `#[serde(deserialize_with = "list")]`.
    type Record: Serialize + DeserializeOwned;

    fn to_record(&self) -> Result<Self::Record>;
    /// Refuses, with `check_fit`, a record that breaks an invariant which the methods rely on.
    fn from_record(record: Self::Record) -> Result<Self>;
    /// Reads the fields of an earlier version with `decode`, and brings them up to date.
    fn upgrade(version: u8, fields: &[u8]) -> Result<Self::Record>;

    fn to_bytes(&self) -> Result<Vec<u8>> {
        encode(Self::VERSION, &self.to_record()?)
    }

    fn from_bytes(bytes: &[u8]) -> Result<Self> {
        let (version, fields) = unseal(bytes, Self::VERSION)?;
        let is_current = version == Self::VERSION;
        Self::from_record(if is_current { decode(fields) } else { Self::upgrade(version, fields) }?)
    }
}

fn encode(version: u8, record: &impl Serialize) -> Result<Vec<u8>> {
    let output = Output(filled(version, 1)?);
    let mut bytes = postcard::serialize_with_flavor(record, output).map_err(cause_of)?;
    for byte in crc32fast::hash(&bytes).to_le_bytes() {
        push(&mut bytes, byte)?;
    }
    Ok(bytes)
}

/// Bytes for postcard to write to, for which running out of memory is an error.
struct Output(Vec<u8>);

impl Flavor for Output {
    type Output = Vec<u8>;

    #[inline(always)]
    fn try_push(&mut self, byte: u8) -> postcard::Result<()> {
        self.try_extend(&[byte])
    }

    #[inline(always)]
    fn try_extend(&mut self, bytes: &[u8]) -> postcard::Result<()> {
        reserve(&mut self.0, bytes.len()).map_err(set_aside::<postcard::Error>)?;
        self.0.extend_from_slice(bytes);
        Ok(())
    }

    fn finalize(self) -> postcard::Result<Vec<u8>> {
        Ok(self.0)
    }
}

/// The version and the fields, once the checksum has vouched for them.
fn unseal(bytes: &[u8], latest: u8) -> Result<(u8, &[u8])> {
    let Some((sealed @ [version, fields @ ..], checksum)) = bytes.split_last_chunk() else {
        return Err(damaged("it is cut short"));
    };
    if crc32fast::hash(sealed).to_le_bytes() != *checksum {
        return Err(damaged("its checksum is wrong"));
    }
    ensure!(
        (1..=latest).contains(version),
        "The model is stored in format {version}, and this spanlearn reads formats up to \
         {latest}. Upgrade spanlearn."
    );
    Ok((*version, fields))
}

thread_local! {
    /// Carries a failed allocation past postcard, whose errors hold no cause.
    static SHORTAGE: Cell<Option<Error>> = const { Cell::new(None) };
}

#[cold]
fn set_aside<E: de::Error>(shortage: Error) -> E {
    SHORTAGE.set(Some(shortage));
    E::custom("out of memory")
}

fn cause_of(error: postcard::Error) -> Error {
    SHORTAGE.take().unwrap_or_else(|| damaged(error))
}

pub(crate) fn decode<R: DeserializeOwned>(fields: &[u8]) -> Result<R> {
    postcard::from_bytes(fields).map_err(cause_of)
}

/// Reads a `Vec` as serde does, except that running out of memory is an error.
pub(crate) fn list<'de, D: Deserializer<'de>, T: Deserialize<'de>>(
    deserializer: D,
) -> std::result::Result<Vec<T>, D::Error> {
    deserializer.deserialize_seq(ListVisitor(PhantomData))
}

struct ListVisitor<T>(PhantomData<T>);

impl<'de, T: Deserialize<'de>> Visitor<'de> for ListVisitor<T> {
    type Value = Vec<T>;

    fn expecting(&self, formatter: &mut fmt::Formatter) -> fmt::Result {
        formatter.write_str("a list")
    }

    fn visit_seq<A: SeqAccess<'de>>(self, mut items: A) -> std::result::Result<Vec<T>, A::Error> {
        // postcard gives no hint for a length that the remaining bytes cannot hold.
        let mut list = with_capacity(items.size_hint().unwrap_or(0)).map_err(set_aside)?;
        while let Some(item) = items.next_element()? {
            push(&mut list, item).map_err(set_aside)?;
        }
        Ok(list)
    }
}

pub(crate) fn check_fit(parts_fit: bool) -> Result<()> {
    if parts_fit { Ok(()) } else { Err(damaged("its parts do not fit together")) }
}

fn damaged(cause: impl Display) -> Error {
    Error::Damaged(cause.to_string())
}
