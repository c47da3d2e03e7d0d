//! Rewrites derived schemas into the forms that validators and client generators agree on.
//!
//! utoipa describes a flattened field, and the tag of an enum, with `allOf`. That rejects every value
//! if one of the parts refuses unknown fields, and generators cannot read it once it is nested. It
//! also copies the parameters of a generic type, so a client would get two classes for one thing.

use std::collections::BTreeMap;

use utoipa::openapi::schema::{
    AdditionalProperties, AllOf, ArrayItems, Discriminator, Object, OneOf, SchemaType,
};
use utoipa::openapi::{Ref, RefOr, Schema, Type};

use super::SCHEMAS;

pub type Schemas = BTreeMap<String, RefOr<Schema>>;

/// The field that tells the variants of each of the API's tagged enums apart.
const TAG: &str = "kind";

pub fn all(schemas: &mut Schemas) {
    let derived = schemas.clone();
    for (name, schema) in &derived {
        if let RefOr::T(Schema::OneOf(union)) = schema
            && let Some(tagged) = move_tags_into_variants(union, &derived)
        {
            let items = tagged.iter().map(|(name, _)| Ref::from_schema_name(name).into()).collect();
            schemas.insert(name.clone(), Schema::OneOf(OneOf { items, ..union.clone() }).into());
            schemas.extend(tagged.into_iter().map(|(name, object)| (name, object.into())));
        }
    }
    let tagged = schemas.clone();
    schemas.values_mut().for_each(|schema| flatten(schema, &tagged));
    let flat = schemas.clone();
    for (name, schema) in &flat {
        if let RefOr::T(Schema::OneOf(union)) = schema {
            schemas.extend(name_variants(name, union, &flat).into_iter().flatten());
        }
    }
    for schema in schemas.values_mut() {
        parts(schema).into_iter().for_each(|part| refer_to_originals(part, &flat));
    }
}

pub fn write_out_references(schema: &mut RefOr<Schema>, schemas: &Schemas) {
    if let RefOr::Ref(reference) = schema
        && let Some(target) = schemas.get(name_of(reference))
    {
        *schema = described(target.clone(), &reference.description);
    }
    parts(schema).into_iter().for_each(|part| write_out_references(part, schemas));
    if let RefOr::T(Schema::OneOf(union)) = schema {
        union.discriminator = None;
        if let Some(nullable) = as_nullable(union) {
            *schema = nullable.into();
        }
    }
}

fn name_of(reference: &Ref) -> &str {
    reference.ref_location.trim_start_matches(SCHEMAS)
}

fn object(schema: &RefOr<Schema>) -> Option<&Object> {
    match schema {
        RefOr::T(Schema::Object(object)) => Some(object),
        _ => None,
    }
}

fn resolved<'a>(schema: &'a RefOr<Schema>, schemas: &'a Schemas) -> &'a RefOr<Schema> {
    match schema {
        RefOr::Ref(reference) => schemas.get(name_of(reference)).unwrap_or(schema),
        RefOr::T(_) => schema,
    }
}

/// The schemas directly inside one.
fn parts(schema: &mut RefOr<Schema>) -> Vec<&mut RefOr<Schema>> {
    match schema {
        RefOr::T(Schema::Object(object)) => {
            let others = match object.additional_properties.as_deref_mut() {
                Some(AdditionalProperties::RefOr(others)) => Some(others),
                Some(AdditionalProperties::FreeForm(_)) | None => None,
            };
            object.properties.values_mut().chain(others).collect()
        }
        RefOr::T(Schema::Array(array)) => match &mut array.items {
            ArrayItems::RefOrSchema(item) => vec![item],
            ArrayItems::False => Vec::new(),
        },
        RefOr::T(Schema::OneOf(union)) => union.items.iter_mut().collect(),
        RefOr::T(Schema::AnyOf(union)) => union.items.iter_mut().collect(),
        RefOr::T(Schema::AllOf(all)) => all.items.iter_mut().collect(),
        _ => Vec::new(),
    }
}

fn described(mut schema: RefOr<Schema>, description: &str) -> RefOr<Schema> {
    let place = match &mut schema {
        RefOr::T(Schema::Object(object)) => Some(&mut object.description),
        RefOr::T(Schema::OneOf(union)) => Some(&mut union.description),
        _ => None,
    };
    if let Some(place) = place.filter(|_| !description.is_empty()) {
        *place = Some(description.to_owned());
    }
    schema
}

/// For an enum whose variants each wrap a struct that refuses unknown fields: those structs, with the
/// tag as a field of their own. Variants that wrap the same struct share it.
fn move_tags_into_variants(union: &OneOf, schemas: &Schemas) -> Option<Vec<(String, Object)>> {
    let mut structs: Vec<(String, Object)> = Vec::new();
    for variant in &union.items {
        let RefOr::T(Schema::AllOf(variant)) = variant else { return None };
        let [RefOr::Ref(wrapped), with_tag] = variant.items.as_slice() else { return None };
        let (name, with_tag) = (name_of(wrapped), object(with_tag)?);
        let mut tag = object(with_tag.properties.get(TAG)?)?.clone();
        let value = tag.enum_values.as_ref()?.first()?.clone();
        let meaning = variant.description.as_ref().or(with_tag.description.as_ref());
        tag.description = meaning.map(|meaning| format!("{value}: {meaning}"));
        if let Some((_, shared)) = structs.iter_mut().find(|(other, _)| other == name) {
            let RefOr::T(Schema::Object(tags)) = shared.properties.get_mut(TAG)? else {
                return None;
            };
            tags.enum_values.as_mut()?.push(value);
            let meanings = [tags.description.take(), tag.description];
            tags.description = meanings.into_iter().flatten().reduce(|a, b| format!("{a}\n{b}"));
            continue;
        }
        let mut fields = object(schemas.get(name)?)?.clone();
        if fields.additional_properties.as_deref() != Some(&AdditionalProperties::FreeForm(false)) {
            return None;
        }
        fields.properties.shift_insert(0, TAG.to_owned(), tag.into());
        fields.required.insert(0, TAG.to_owned());
        structs.push((name.to_owned(), fields));
    }
    Some(structs)
}

/// Merges each `allOf` into one schema, and writes the bounds of a text or a number in its place.
fn flatten(schema: &mut RefOr<Schema>, schemas: &Schemas) {
    parts(schema).into_iter().for_each(|part| flatten(part, schemas));
    let simpler = match &*schema {
        RefOr::Ref(reference) => Some(resolved(schema, schemas))
            .filter(|target| object(target).is_some_and(is_bounded))
            .map(|target| described(target.clone(), &reference.description)),
        RefOr::T(Schema::OneOf(union)) => as_nullable(union).map(Into::into),
        RefOr::T(Schema::AllOf(all)) => merge_all(all, schemas),
        RefOr::T(_) => None,
    };
    if let Some(simpler) = simpler {
        *schema = simpler;
    }
}

fn is_bounded(object: &Object) -> bool {
    object.pattern.is_some() || object.maximum.is_some()
}

/// "Null or this" as one schema with two types.
fn as_nullable(union: &OneOf) -> Option<Object> {
    let [first, second] = union.items.as_slice() else { return None };
    let (first, second, null) = (object(first)?, object(second)?, Type::Null.into());
    let (_, value) =
        [(first, second), (second, first)].into_iter().find(|pair| pair.0.schema_type == null)?;
    let SchemaType::Type(kind) = &value.schema_type else { return None };
    if !value.properties.is_empty() {
        return None;
    }
    let mut nullable = value.clone();
    nullable.schema_type = SchemaType::Array(vec![kind.clone(), Type::Null]);
    nullable.enum_values.iter_mut().for_each(|values| values.push(serde_json::Value::Null));
    nullable.description = union.description.clone().or(nullable.description);
    Some(nullable)
}

fn merge_all(all: &AllOf, schemas: &Schemas) -> Option<RefOr<Schema>> {
    let mut merged = RefOr::from(Object::new());
    for part in &all.items {
        let mut part = resolved(part, schemas).clone();
        flatten(&mut part, schemas);
        merged = merge(&merged, &part)?;
    }
    if let RefOr::T(Schema::Object(object)) = &mut merged {
        object.examples.clone_from(&all.examples);
    }
    Some(described(merged, all.description.as_deref().unwrap_or_default()))
}

/// None unless both are objects, or unions of objects.
fn merge(first: &RefOr<Schema>, second: &RefOr<Schema>) -> Option<RefOr<Schema>> {
    if let (RefOr::T(Schema::OneOf(union)), rest) | (rest, RefOr::T(Schema::OneOf(union))) =
        (first, second)
    {
        let items = union.items.iter().map(|item| merge(item, rest)).collect::<Option<_>>()?;
        return Some(Schema::OneOf(OneOf { items, ..union.clone() }).into());
    }
    let (mut merged, more) = (object(first)?.clone(), object(second)?.clone());
    if [&merged, &more].iter().any(|part| part.schema_type != Type::Object.into()) {
        return None;
    }
    merged.properties.extend(more.properties);
    merged.required.extend(more.required);
    merged.additional_properties = merged.additional_properties.or(more.additional_properties);
    Some(merged.into())
}

/// A tagged union with its discriminator, and those of its variants that had no name.
fn name_variants(name: &str, union: &OneOf, schemas: &Schemas) -> Option<Schemas> {
    let (mut named, mut union, mut tags) = (Schemas::new(), union.clone(), Discriminator::new(TAG));
    for variant in &mut union.items {
        let tag = object(object(resolved(variant, schemas))?.properties.get(TAG)?)?;
        let values = tag.enum_values.iter().flatten().filter_map(|value| value.as_str());
        let values: Vec<String> = values.map(str::to_owned).collect();
        let reference = match &*variant {
            RefOr::Ref(reference) => reference.clone(),
            RefOr::T(_) => {
                let (initial, rest) = values.first()?.split_at_checked(1)?;
                let own_name = format!("{}{rest}{name}", initial.to_uppercase());
                named.insert(own_name.clone(), variant.clone());
                Ref::from_schema_name(own_name)
            }
        };
        tags.mapping.extend(values.into_iter().map(|tag| (tag, reference.ref_location.clone())));
        *variant = reference.into();
    }
    union.discriminator = Some(tags);
    named.insert(name.to_owned(), Schema::OneOf(union).into());
    Some(named)
}

/// Replaces each copy of a named object with a reference to it.
fn refer_to_originals(schema: &mut RefOr<Schema>, schemas: &Schemas) {
    if let Some(copy) = object(schema).filter(|copy| !copy.properties.is_empty())
        && let Some((name, _)) = schemas.iter().find(|(_, other)| {
            object(other).is_some_and(|other| {
                other.required == copy.required && other.properties == copy.properties
            })
        })
    {
        *schema = Ref::from_schema_name(name).into();
    }
    parts(schema).into_iter().for_each(|part| refer_to_originals(part, schemas));
}
