//! What an instruction has besides its operands, as words with numbers: `offen`, `offset(16)`, `image(15, 1)`.

use bitflags::Flags as FlagSet;
use gcnc_target::{
    CachePolicy, Control, Dpp16, ExportTarget, Flags, ImageDim, Mfma, OutputScale, Sdwa, SdwaSelect, SdwaUnused,
};

use crate::{AsmId, Inst, InstFlags, Memory, MemorySpace, Op, Pending, Pseudo};

pub(super) const SCALES: [OutputScale; 4] =
    [OutputScale::None, OutputScale::Mul2, OutputScale::Mul4, OutputScale::Div2];
const SPACES: [MemorySpace; 5] =
    [MemorySpace::Any, MemorySpace::Global, MemorySpace::Lds, MemorySpace::Scratch, MemorySpace::Invariant];

/// `has_offset` is false where the offset is written as an operand.
pub(super) fn describe(inst: &Inst, has_offset: bool) -> Vec<String> {
    let mods = inst.mods;
    let numbers = [
        ("offset", if has_offset { mods.offset.into() } else { 0 }),
        ("cache", mods.cache.0.into()),
        ("neg", mods.neg.into()),
        ("abs", mods.abs.into()),
        ("op-sel", mods.op_sel.into()),
        ("op-sel-hi", mods.op_sel_hi.into()),
        ("omod", mods.omod as i64),
    ];
    let mut words: Vec<String> = flag_words(mods.flags).collect();
    words.extend(numbers.iter().filter(|(_, number)| *number != 0).map(|&(name, number)| call(name, &[number])));
    words.extend(describe_control(mods.control));
    if inst.memory != Memory::default() {
        let object = inst.memory.object.map_or(0, |object| object.get().into());
        let numbers = [inst.memory.space as i64, object, 1];
        words.push(call("memory", &numbers[..2 + usize::from(inst.memory.is_async_aware)]));
    }
    match inst.op {
        Op::Pseudo(Pseudo::Drain(pending)) => words.push(call("pending", &[pending.bits().into()])),
        Op::Pseudo(Pseudo::InlineAsm(asm)) => words.push(call("asm", &[asm.as_u32().into()])),
        _ => {}
    }
    words
}

/// The roles that LLVM has no word for. They come last, so that the rest of the line is as LLVM writes it.
pub(super) fn roles(inst: &Inst) -> impl Iterator<Item = String> {
    flag_words(inst.flags - InstFlags::TERMINATOR)
}

fn call(name: &str, numbers: &[i64]) -> String {
    format!("{name}({})", numbers.iter().map(i64::to_string).collect::<Vec<_>>().join(", "))
}

fn flag_words(flags: impl FlagSet + 'static) -> impl Iterator<Item = String> {
    flags.iter_names().map(|(name, _)| name.to_ascii_lowercase().replace('_', "-"))
}

fn parse_flag<F: FlagSet>(word: &str) -> Option<F> {
    F::from_name(&word.to_ascii_uppercase().replace('-', "_"))
}

fn describe_control(control: Control) -> Option<String> {
    Some(match control {
        Control::None => return None,
        Control::Dpp16(Dpp16 { control, row_mask, bank_mask, bound_ctrl, fetch_inactive }) => {
            call("dpp", &[control.into(), row_mask.into(), bank_mask.into(), bound_ctrl.into(), fetch_inactive.into()])
        }
        Control::Dpp8 { selectors: [low, middle, high], fetch_inactive } => {
            call("dpp8", &[low.into(), middle.into(), high.into(), fetch_inactive.into()])
        }
        Control::Sdwa(Sdwa { dst, dst_unused, src, sext }) => {
            call("sdwa", &[dst as i64, dst_unused as i64, src[0] as i64, src[1] as i64, sext.into()])
        }
        Control::BufferFormat(format) => call("format", &[format.into()]),
        Control::Image { dmask, dim } => call("image", &[dmask.into(), dim as i64]),
        Control::Export { target, enable } => call("export", &[target.0.into(), enable.into()]),
        Control::Interp { attribute, channel, high } => {
            call("interp", &[attribute.into(), channel.into(), high.into()])
        }
        Control::LdsDirect { attribute, channel, wait_vdst, skips_vsrc } => {
            call("lds-direct", &[attribute.into(), channel.into(), wait_vdst.into(), skips_vsrc.into()])
        }
        Control::Mfma(Mfma { cbsz, abid, blgp }) => call("mfma", &[cbsz.into(), abid.into(), blgp.into()]),
        Control::TruthTable(table) => call("truth-table", &[table.into()]),
        Control::WaitExp(count) => call("wait-exp", &[count.into()]),
    })
}

/// Gives `inst` the attribute. `None` if there is no such one, or its numbers do not fit.
pub(super) fn apply(inst: &mut Inst, name: &str, numbers: &[i64]) -> Option<()> {
    let mods = &mut inst.mods;
    match (name, numbers, &mut inst.op) {
        (_, [], _) => match parse_flag::<Flags>(name) {
            Some(flag) => mods.flags |= flag,
            None => inst.flags |= parse_flag::<InstFlags>(name)?,
        },
        ("offset", &[offset], _) => mods.offset = fit(offset)?,
        ("cache", &[bits], _) => mods.cache = CachePolicy(fit(bits)?),
        ("neg", &[bits], _) => mods.neg = fit(bits)?,
        ("abs", &[bits], _) => mods.abs = fit(bits)?,
        ("op-sel", &[bits], _) => mods.op_sel = fit(bits)?,
        ("op-sel-hi", &[bits], _) => mods.op_sel_hi = fit(bits)?,
        ("omod", &[scale], _) => mods.omod = pick(&SCALES, scale)?,
        ("memory", &[space, object] | &[space, object, 1], _) => {
            inst.memory = Memory {
                space: pick(&SPACES, space)?,
                object: std::num::NonZeroU16::new(fit(object)?),
                is_async_aware: numbers.len() == 3,
            };
        }
        ("pending", &[bits], Op::Pseudo(Pseudo::Drain(pending))) => *pending = Pending::from_bits(fit(bits)?)?,
        ("asm", &[number], Op::Pseudo(Pseudo::InlineAsm(asm))) => {
            *asm = AsmId::from_u32(fit::<i32>(number)?.try_into().ok()?)
        }
        _ => mods.control = parse_control(name, numbers)?,
    }
    Some(())
}

fn parse_control(name: &str, numbers: &[i64]) -> Option<Control> {
    Some(match (name, numbers) {
        ("dpp", &[control, rows, banks, bound, fetch]) => Control::Dpp16(Dpp16 {
            control: fit(control).filter(|&control| Dpp16::needs(control).is_some())?,
            row_mask: nibble(rows)?,
            bank_mask: nibble(banks)?,
            bound_ctrl: bound != 0,
            fetch_inactive: fetch != 0,
        }),
        ("dpp8", &[low, middle, high, fetch]) => {
            Control::Dpp8 { selectors: [fit(low)?, fit(middle)?, fit(high)?], fetch_inactive: fetch != 0 }
        }
        ("sdwa", &[dst, unused, first, second, sext]) => Control::Sdwa(Sdwa {
            dst: pick(&SdwaSelect::ALL, dst)?,
            dst_unused: pick(&SdwaUnused::ALL, unused)?,
            src: [pick(&SdwaSelect::ALL, first)?, pick(&SdwaSelect::ALL, second)?],
            sext: nibble(sext)?,
        }),
        ("mfma", &[cbsz, abid, blgp]) => {
            Control::Mfma(Mfma { cbsz: nibble(cbsz)?, abid: nibble(abid)?, blgp: nibble(blgp)? })
        }
        ("truth-table", &[table]) => Control::TruthTable(fit(table)?),
        ("format", &[format]) => Control::BufferFormat(fit(format)?),
        ("image", &[dmask, dim]) => Control::Image { dmask: nibble(dmask)?, dim: pick(&ImageDim::ALL, dim)? },
        ("export", &[target, enable]) => {
            Control::Export { target: ExportTarget(fit(target)?), enable: nibble(enable)? }
        }
        ("interp", &[attribute, channel, high]) => {
            Control::Interp { attribute: fit(attribute)?, channel: pick(&[0, 1, 2, 3], channel)?, high: high != 0 }
        }
        ("lds-direct", &[attribute, channel, wait_vdst, skips_vsrc]) => Control::LdsDirect {
            attribute: fit(attribute)?,
            channel: pick(&[0, 1, 2, 3], channel)?,
            wait_vdst: nibble(wait_vdst)?,
            skips_vsrc: skips_vsrc != 0,
        },
        ("wait-exp", &[count]) => Control::WaitExp(nibble(count)?),
        _ => return None,
    })
}

pub(super) fn fit<T: TryFrom<i64>>(number: i64) -> Option<T> {
    number.try_into().ok()
}

fn nibble(number: i64) -> Option<u8> {
    fit(number).filter(|&bits| bits < 16)
}

pub(super) fn pick<T: Copy>(choices: &[T], index: i64) -> Option<T> {
    choices.get(fit::<usize>(index)?).copied()
}
