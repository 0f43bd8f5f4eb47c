//! Gives lists of attributes their meaning for parameters and functions.

use gcnc_ir::{FunctionAttrs, FunctionFlags, ParamAttrs, ParamFlags, Span, ValueRange, truncate};

use crate::entities::Entity;
use crate::reader::{Mark, Reader};
use crate::text::{decimal, unquote_lossy};
use crate::token::Attr;
use crate::types::WrittenType;
use crate::{Result, fail, literals};

const POINTEE_FLAGS: ParamFlags = ParamFlags::BY_VAL.union(ParamFlags::BY_REF).union(ParamFlags::STRUCT_RET);

impl Reader<'_> {
    #[cold]
    pub fn misplaced<T>(&self, attr: Span, place: &str) -> Result<T> {
        fail(attr, format!("`{}` does not apply to {place}", self.excerpt(attr)))
    }

    /// Pops the attributes of a parameter or argument of type `written`.
    #[inline]
    pub fn param_attrs(&mut self, list: Mark, written: WrittenType) -> Result<ParamAttrs> {
        let mut attrs = ParamAttrs::default();
        if self.attrs.since(list).is_empty() {
            return Ok(attrs);
        }
        for &(attr, span) in self.attrs.since(list) {
            self.add_param_attr(&mut attrs, attr, span, written)?;
        }
        self.attrs.pop_from(list);
        Ok(attrs)
    }

    pub fn add_param_attr(&self, attrs: &mut ParamAttrs, attr: Attr, span: Span, written: WrittenType) -> Result<()> {
        match attr {
            Attr::Param(flags) if flags.intersects(POINTEE_FLAGS) => {
                let WrittenType::Pointer(_, Some(pointee)) = written else {
                    return fail(span, format!("`{0}` needs a type, as in `{0}(i32)`", self.excerpt(span)));
                };
                return self.add_param_attr(attrs, Attr::Pointee(flags, pointee), span, written);
            }
            Attr::Param(flags) => attrs.flags |= flags,
            Attr::Pointee(flags, pointee) if matches!(written.known(), Some(gcnc_ir::Type::Ptr(_))) => {
                attrs.flags |= flags;
                attrs.pointee = Some(pointee);
            }
            Attr::Access { reads, writes } => {
                attrs.flags.set(ParamFlags::NO_READ, !reads);
                attrs.flags.set(ParamFlags::NO_WRITE, !writes);
            }
            Attr::Align(align) => attrs.align = Some(align),
            Attr::Dereferenceable(bytes) => attrs.dereferenceable = bytes,
            Attr::Range(arguments) => attrs.range = range(self.text(arguments), written),
            Attr::Ignored | Attr::String(..) => {}
            _ => return self.misplaced(span, "this parameter or result"),
        }
        Ok(())
    }

    /// The flags that an attribute gives a function or a call, if it is one of theirs.
    pub fn function_flags(&self, attr: Attr) -> Option<FunctionFlags> {
        let unless = |condition: bool, flag| if condition { FunctionFlags::empty() } else { flag };
        Some(match attr {
            Attr::Function(flags) => flags,
            Attr::Access { reads, writes } => {
                unless(reads, FunctionFlags::NO_READ) | unless(writes, FunctionFlags::NO_WRITE)
            }
            // LLVM too takes a group that is never defined as empty.
            Attr::Group(number) => {
                self.scope.attribute_groups.get(&number).map(|group| group.flags).unwrap_or_default()
            }
            Attr::Ignored | Attr::String(..) | Attr::DenormalEnvironment(_) | Attr::Align(_) => FunctionFlags::empty(),
            _ => return None,
        })
    }

    pub fn function_attrs(&self, list: &[(Attr, Span)]) -> Result<FunctionAttrs> {
        let mut attrs = FunctionAttrs::default();
        let mut strings = Vec::new();
        for &(attr, span) in list {
            let Some(flags) = self.function_flags(attr) else { return self.misplaced(span, "a function") };
            attrs.flags |= flags;
            match attr {
                Attr::String(key, value) => {
                    strings.push((unquote_lossy(self.text(key)).into(), unquote_lossy(self.text(value)).into()));
                }
                Attr::DenormalEnvironment(arguments) => strings.extend(denormal_modes(self.text(arguments))),
                Attr::Group(number) if let Some(group) = self.scope.attribute_groups.get(&number) => {
                    let earlier = std::mem::replace(&mut attrs.strings, group.strings.clone());
                    if !std::sync::Arc::ptr_eq(&earlier, &group.strings) {
                        strings.extend_from_slice(&earlier);
                    }
                }
                _ => {}
            }
        }
        if !strings.is_empty() {
            attrs.strings = strings.into_iter().chain(attrs.strings.iter().cloned()).collect();
        }
        Ok(attrs)
    }

    pub fn attribute_group(&mut self, name: Attr, list: Mark) -> Result<Entity> {
        let Attr::Group(number) = name else { return Ok(Entity::Ignored) };
        Ok(Entity::AttributeGroup(number, self.function_attrs(self.attrs.since(list))?))
    }
}

/// Reads `i32 0, 1024`. A range that says nothing about a value of type `written` is dropped.
fn range(arguments: &[u8], written: WrittenType) -> Option<ValueRange> {
    let mut words = arguments.split(|byte| b", \t".contains(byte)).filter(|word| !word.is_empty());
    let bits = decimal(words.next()?.strip_prefix(b"i")?).filter(|&bits| bits <= 64)? as u32;
    let mut bound = || Some(truncate(literals::integer(words.next()?, bits)?.first().copied().unwrap_or(0), bits));
    let range = ValueRange { start: bound()?, end: bound()? };
    (written.known()?.element() == gcnc_ir::Type::Int(bits as u16) && range.start != range.end).then_some(range)
}

/// Spells `denormal_fpenv(ieee, float: preservesign)` as the string attributes that it replaces.
fn denormal_modes(arguments: &[u8]) -> Vec<(Box<str>, Box<str>)> {
    let text = String::from_utf8_lossy(arguments).replace(' ', "");
    let entry = |entry: &str| {
        let (key, modes) =
            entry.strip_prefix("float:").map_or(("denormal-fp-math", entry), |modes| ("denormal-fp-math-f32", modes));
        let modes =
            modes.replace('|', ",").replace("preservesign", "preserve-sign").replace("positivezero", "positive-zero");
        (key.into(), modes.into())
    };
    text.split(',').map(entry).collect()
}
