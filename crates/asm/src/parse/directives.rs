//! The directives of one line: data, alignment, and what is said of symbols.

use std::sync::Arc;

use gcnc_object::elf::{Binding, SymbolKind, Visibility};
use gcnc_target::Align;

use super::lexer::Cursor;
use super::{Assembler, Fault, Purpose};
use crate::stream::{Attributes, S_NOP, Size};

const MAX_ALIGN_LOG2: u16 = 16;

impl Assembler<'_> {
    pub(super) fn directive(&mut self, cursor: &mut Cursor) -> Result<(), Fault> {
        match cursor.word().unwrap_or_default() {
            ".byte" => self.data(cursor, 1)?,
            ".short" | ".2byte" => self.data(cursor, 2)?,
            ".long" | ".int" | ".4byte" => self.data(cursor, 4)?,
            ".quad" | ".8byte" => self.data(cursor, 8)?,
            word @ (".zero" | ".space" | ".skip" | ".fill") => {
                let count = usize::try_from(cursor.integer()?).map_err(|_| "the count is negative")?;
                let size = if word == ".fill" && cursor.eat(",") { cursor.at_most(8)?.into() } else { 1 };
                let value = if cursor.eat(",") { u64::from(cursor.immediate(32)? as u32) } else { 0 };
                self.spend(count.saturating_mul(size))?;
                self.stream.bytes.extend(value.to_le_bytes()[..size].repeat(count));
            }
            word @ (".p2align" | ".p2alignl") => {
                let log2 = cursor.at_most(MAX_ALIGN_LOG2)?;
                self.align(cursor, log2 as u8, if word == ".p2align" { 1 } else { 4 })?;
            }
            ".align" | ".balign" => match cursor.integer()?.max(1) as u64 {
                bytes if bytes.is_power_of_two() && bytes <= 1 << MAX_ALIGN_LOG2 => {
                    self.align(cursor, bytes.ilog2() as u8, 1)?;
                }
                bytes => return Err(format!("{bytes} is no power of two up to {}", 1 << MAX_ALIGN_LOG2)),
            },
            ".globl" | ".global" => self.each_symbol(cursor, |it| it.binding = Some(Binding::Global))?,
            ".weak" => self.each_symbol(cursor, |it| it.binding = Some(Binding::Weak))?,
            ".local" => self.each_symbol(cursor, |it| it.binding = Some(Binding::Local))?,
            ".hidden" => self.each_symbol(cursor, |it| it.visibility = Some(Visibility::Hidden))?,
            ".protected" => self.each_symbol(cursor, |it| it.visibility = Some(Visibility::Protected))?,
            ".type" => {
                let name = cursor.name()?;
                cursor.expect(",").and_then(|()| cursor.expect("@"))?;
                let kind = [SymbolKind::Function, SymbolKind::Variable][cursor.choice(&["function", "object"])?];
                self.attribute(name).kind = Some(kind);
            }
            ".size" => {
                let name = cursor.name()?;
                cursor.expect(",")?;
                self.attribute(name).size = Some(self.size(cursor)?);
            }
            ".purgem" => {
                _ = Arc::make_mut(&mut self.scope.macros).remove(cursor.name()?).ok_or("there is no such macro")?
            }
            ".text" => {}
            ".error" | ".err" => return Err("the assembly asks for this error".to_owned()),
            word @ (".else" | ".elseif" | ".endif" | ".endr" | ".endm") => {
                return Err(format!("`{word}` is in no block that it could end"));
            }
            other => return Err(format!("`{other}` needs an assembler; write assembly rather than an object file")),
        }
        Ok(())
    }

    fn each_symbol(&mut self, cursor: &mut Cursor, describe: fn(&mut Attributes)) -> Result<(), Fault> {
        loop {
            describe(self.attribute(cursor.name()?));
            if !cursor.eat(",") {
                return Ok(());
            }
        }
    }

    fn data(&mut self, cursor: &mut Cursor, bytes: usize) -> Result<(), Fault> {
        loop {
            let is_number = cursor.clone().integer().is_ok();
            let address = if is_number { None } else { cursor.attempt(Cursor::symbolic) };
            let value = if address.is_some() { 0 } else { cursor.immediate(8 * bytes as u32)? };
            self.bind_here();
            self.stream.bytes.extend_from_slice(&value.to_le_bytes()[..bytes]);
            address.into_iter().try_for_each(|address| self.patch(address, bytes))?;
            if !cursor.eat(",") {
                return Ok(());
            }
        }
    }

    fn size(&mut self, cursor: &mut Cursor) -> Result<Size, Fault> {
        if let Some(bytes) = cursor.attempt(|cursor| cursor.integer().ok()) {
            return Ok(Size::Bytes(bytes as u64));
        }
        let difference = cursor.symbolic().filter(|it| it.addend == 0).and_then(|it| Some((it.minus?, it.name)));
        let (start, end) = difference.ok_or("expected a number, or the difference of two labels")?;
        self.bind_here();
        Ok(Size::Between(self.local_label(start), self.local_label(end)))
    }

    /// Reads the filler of `size` bytes and the most padding, which are both optional.
    fn align(&mut self, cursor: &mut Cursor, log2: u8, size: usize) -> Result<(), Fault> {
        let has_filler = cursor.eat(",") && !cursor.clone().eat(",");
        let filler = if has_filler { cursor.immediate(8 * size as u32)? } else { 0 };
        let most = if cursor.eat(",") { cursor.integer()? as usize } else { usize::MAX };
        self.stream.align = self.stream.align.max(Align::from_log2(log2));
        if self.purpose == Purpose::Survey {
            // No-ops that may not be there must not count as waiting, and other words might be anything.
            self.padding +=
                (1usize << log2).saturating_sub(if self.stream.bytes.len().is_multiple_of(4) { 4 } else { 1 });
            return if filler == 0 { Ok(()) } else { Err("the padding is not known".to_owned()) };
        }
        let start = self.stream.bytes.len();
        let end = start.next_multiple_of(1 << log2);
        self.spend(end - start)?;
        let byte = |offset: usize| match filler {
            0 if offset < start.next_multiple_of(4) => 0,
            0 => S_NOP.to_le_bytes()[offset % 4],
            _ => filler.to_le_bytes()[offset % size],
        };
        self.stream.bytes.extend((start..end).filter(|_| end - start <= most).map(byte));
        Ok(())
    }
}
