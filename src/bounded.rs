//! The bounds on a request's texts and numbers, for the OpenAPI document. A field names one as its
//! `value_type`, and the service enforces it.

use utoipa::openapi::{KnownFormat, ObjectBuilder, RefOr, Schema, SchemaFormat, Type};
use utoipa::{PartialSchema, ToSchema};

use crate::limits;

macro_rules! schemas {
    ($($name:ident = $schema:expr;)*) => {$(
        pub enum $name {}

        impl PartialSchema for $name {
            fn schema() -> RefOr<Schema> {
                $schema.into()
            }
        }

        impl ToSchema for $name {}
    )*};
}

schemas! {
    Text = text(limits::TEXT_CHARS);
    Name = text(limits::NAME_CHARS);
    TestId = text(limits::TEST_ID_CHARS);
    Template = text(limits::TEMPLATE_CHARS);
    Count = number(Type::Integer, KnownFormat::Int64).maximum(Some(limits::COUNT as usize));
    Dollars = number(Type::Number, KnownFormat::Double).maximum(Some(limits::COST_USD));
    JobIdOrUpworthy = matching("^(upworthy|[0-9a-fA-F]{8}(-[0-9a-fA-F]{4}){3}-[0-9a-fA-F]{12})$");
}

/// Not blank, and without NUL, as [`crate::invalid::text`] requires.
fn text(most_chars: usize) -> ObjectBuilder {
    matching(r"^[\s\x85]*[^\s\x85\x00][^\x00]*$").min_length(Some(1)).max_length(Some(most_chars))
}

fn matching(pattern: &str) -> ObjectBuilder {
    ObjectBuilder::new().schema_type(Type::String).pattern(Some(pattern))
}

fn number(kind: Type, format: KnownFormat) -> ObjectBuilder {
    let format = SchemaFormat::KnownFormat(format);
    ObjectBuilder::new().schema_type(kind).format(Some(format)).minimum(Some(0))
}
