//! Parses a frame into a bounded number of values. A small value takes up to sixty times its text.

use std::fmt;

use serde::de::{
    Deserialize, DeserializeSeed, Deserializer, IgnoredAny, MapAccess, SeqAccess, Visitor,
};
use serde_json::{Map, Value};

const MAX_VALUES: usize = 1 << 16;

pub(super) struct Thinned {
    pub frame: Value,
    /// Something was left out.
    pub is_cut: bool,
}

impl<'j> Deserialize<'j> for Thinned {
    fn deserialize<D: Deserializer<'j>>(input: D) -> Result<Self, D::Error> {
        let mut budget = Budget { left: MAX_VALUES, is_cut: false };
        let frame = input.deserialize_any(&mut budget)?;
        Ok(Self { frame, is_cut: budget.is_cut })
    }
}

/// How many values one list or object may still hold, at any depth.
struct Budget {
    left: usize,
    is_cut: bool,
}

impl Budget {
    /// One item gets at most three quarters of what is left, so that those after it have room too.
    fn for_item<T>(&mut self, parse: impl FnOnce(&mut Self) -> T) -> T {
        let share = self.left * 3 / 4;
        let mut own = Self { left: share, is_cut: self.is_cut };
        let item = parse(&mut own);
        (self.left, self.is_cut) = (self.left - 1 - (share - own.left), own.is_cut);
        item
    }
}

impl<'j> DeserializeSeed<'j> for &mut Budget {
    type Value = Value;

    fn deserialize<D: Deserializer<'j>>(self, input: D) -> Result<Value, D::Error> {
        input.deserialize_any(self)
    }
}

macro_rules! scalars {
    ($($visit:ident($type:ty),)*) => {$(
        fn $visit<E>(self, scalar: $type) -> Result<Value, E> {
            Ok(scalar.into())
        }
    )*};
}

impl<'j> Visitor<'j> for &mut Budget {
    type Value = Value;

    fn expecting(&self, f: &mut fmt::Formatter) -> fmt::Result {
        f.write_str("JSON")
    }

    scalars! { visit_bool(bool), visit_i64(i64), visit_u64(u64), visit_f64(f64), visit_str(&str), }

    fn visit_unit<E>(self) -> Result<Value, E> {
        Ok(Value::Null)
    }

    fn visit_seq<S: SeqAccess<'j>>(self, mut input: S) -> Result<Value, S::Error> {
        let mut items = Vec::new();
        while self.left > 0 {
            match self.for_item(|own| input.next_element_seed(own))? {
                Some(item) => items.push(item),
                None => return Ok(items.into()),
            }
        }
        while input.next_element::<IgnoredAny>()?.is_some() {
            self.is_cut = true;
        }
        Ok(items.into())
    }

    fn visit_map<M: MapAccess<'j>>(self, mut input: M) -> Result<Value, M::Error> {
        let mut fields = Map::new();
        while self.left > 0 {
            let Some(name) = input.next_key()? else { return Ok(fields.into()) };
            fields.insert(name, self.for_item(|own| input.next_value_seed(own))?);
        }
        while input.next_entry::<IgnoredAny, IgnoredAny>()?.is_some() {
            self.is_cut = true;
        }
        Ok(fields.into())
    }
}
