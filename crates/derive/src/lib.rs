//! `#[derive(FromNamed)]`, for the types of `falsum::args`. Internal to Falsum.
//!
//! It reads the attributes that clap reads, so that a parser, a default or a rule is written once. Serde
//! would need each of them again, and can carry neither a loaded table nor a path that isn't UTF-8.

use proc_macro2::TokenStream;
use quote::quote;
use syn::ext::IdentExt;
use syn::punctuated::Punctuated;
use syn::{Data, DeriveInput, Expr, Field, GenericArgument, Meta, PathArguments, Token, Type};

/// Fills a `clap::Args` struct or a `clap::Subcommand` enum from named values.
#[proc_macro_derive(FromNamed, attributes(arg, command))]
pub fn from_named(input: proc_macro::TokenStream) -> proc_macro::TokenStream {
    let DeriveInput { ident, data, .. } = syn::parse_macro_input!(input);
    let body = match data {
        Data::Struct(data) => {
            let rules = data.fields.iter().flat_map(rules);
            let (names, values) =
                (data.fields.iter().map(|field| &field.ident), data.fields.iter().map(value));
            quote!(#(#rules)* Ok(Self { #(#names: #values),* }))
        }
        Data::Enum(data) => {
            let variants: Vec<_> = data.variants.iter().map(|variant| &variant.ident).collect();
            let verbs = variants.iter().map(|variant| variant.to_string().to_lowercase());
            quote!(match named.verb() {
                #(Some((#verbs, named)) => FromNamed::from_named(&named).map(Self::#variants),)*
                _ => Err(falsum_evidence::Error::unexpected("the call names no command")),
            })
        }
        Data::Union(_) => quote!(compile_error!("a union has no arguments")),
    };
    quote!(impl FromNamed for #ident {
        #[allow(unused_variables)]
        fn from_named(named: &crate::args::named::Named) -> falsum_evidence::Result<Self> { #body }
    })
    .into()
}

fn value(field: &Field) -> TokenStream {
    let (id, optional) = (id(field), inside("Option", &field.ty));
    let has = |name| setting(field, name).is_some();
    if has("subcommand") && optional.is_some() {
        return quote!(named.verb().map(|_| FromNamed::from_named(named)).transpose()?);
    } else if has("subcommand") || has("flatten") {
        return quote!(FromNamed::from_named(named)?);
    }
    let convert = match setting(field, "value_parser").flatten() {
        Some(parser) => quote!(|item| item.parsed(#parser)),
        None if has("value_enum") => quote!(|item| item.choice()),
        None => quote!(crate::args::named::Parameter::of),
    };
    match (&field.ty, optional) {
        (Type::Path(path), _) if path.path.is_ident("bool") => quote!(named.flag(#id)?),
        (_, Some(inner)) if inside("Option", inner).is_some() => {
            quote!(named.switch_or_value(#id, #convert)?)
        }
        (_, Some(_)) => quote!(named.optional(#id, #convert)?),
        (list, _) if inside("Vec", list).is_some() => quote!(named.list(#id, #convert)?),
        _ => quote!(named.one(#id, #convert)?),
    }
}

/// The rules that a built `clap::Command` doesn't give back.
fn rules(field: &Field) -> impl Iterator<Item = TokenStream> {
    let id = id(field);
    let rule = |name| setting(field, name).flatten();
    [
        rule("requires").map(|other| quote!(named.requires(#id, #other)?;)),
        rule("required_unless_present").map(|other| quote!(named.required_unless(#id, &[#other])?;)),
        rule("required_unless_present_any").map(|others| quote!(named.required_unless(#id, &#others)?;)),
    ]
    .into_iter()
    .flatten()
}

fn id(field: &Field) -> String {
    field.ident.as_ref().map(|name| name.unraw().to_string()).unwrap_or_default()
}

/// Whether the field has this setting of clap's, and its value if it has one.
fn setting(field: &Field, name: &str) -> Option<Option<Expr>> {
    let claps = field
        .attrs
        .iter()
        .filter(|attribute| ["arg", "command"].iter().any(|own| attribute.path().is_ident(own)));
    let settings = claps
        .flat_map(|attribute| attribute.parse_args_with(Punctuated::<Meta, Token![,]>::parse_terminated));
    let found = settings.flatten().find(|setting| setting.path().is_ident(name))?;
    Some(if let Meta::NameValue(pair) = found { Some(pair.value) } else { None })
}

/// The `T` of `wrapper<T>`.
fn inside<'a>(wrapper: &str, outer: &'a Type) -> Option<&'a Type> {
    let Type::Path(path) = outer else { return None };
    let last = path.path.segments.last().filter(|last| last.ident == wrapper)?;
    let PathArguments::AngleBracketed(inner) = &last.arguments else { return None };
    if let GenericArgument::Type(inner) = inner.args.first()? { Some(inner) } else { None }
}
