use std::collections::{BTreeMap, HashMap};
use std::hash::{DefaultHasher, Hash, Hasher};

use gcnc_mir::{Convention, Function, MemorySpace, Operand, Register};
use gcnc_target::{Effects, RegRange};

use super::{check, listing};
use crate::{order_instructions, pair_dual};

#[test]
fn loads_go_first_with_their_addresses() {
    let diff = "
        define %v0, %s1*2
        global_load_dword %v2, %v0, %s1*2
      + v_add_nc_u32 %v4, 4, %v0
      + global_load_dword %v5, %v4, %s1*2
        v_mul_f32 %v3, %v2, %v2
      - v_add_nc_u32 %v4, 4, %v0
      - global_load_dword %v5, %v4, %s1*2
        v_add_f32 %v6, %v3, %v5
        global_store_dword %v0, %v6, %s1*2";
    check("gfx1010", order_instructions, diff);
}

#[test]
fn a_load_passes_only_the_stores_that_it_cannot_overlap() {
    let start = "define %v0, %s1*2\nglobal_load_dword %v2, %v0, %s1*2";
    let (store, end) = ("global_store_dword %v0, %v2, %s1*2", "exp %v3, off, off, off");
    for load in ["ds_read_b32 %v3, %v0", "global_load_dword %v3, %v0, %s1*2, #4"] {
        check("gfx1010", order_instructions, &format!("{start}\n+ {load}\n{store}\n- {load}\n{end}"));
    }
    for load in ["global_load_dword %v3, %v0, %s1*2, #2", "ds_read_b32 %v3, %v0, volatile"] {
        check("gfx1010", order_instructions, &format!("{start}\n{store}\n{load}\n{end}"));
    }
}

#[test]
fn a_counter_advances_only_after_its_last_reader() {
    let unchanged = "
        define %v0
        again:
        phi %v1, %v3, again
        ds_read_b32 %v2, %v0
        ds_write_b32 %v1, %v2
        v_add_nc_u32 %v3, 4, %v1
        s_branch again";
    check("gfx1010", order_instructions, unchanged);
}

#[test]
fn values_are_made_when_they_are_needed_if_registers_are_short() {
    let loads: String = (1..=300).map(|index| format!("ds_read_b32 %v{index}, %v0, #{}\n", 4 * index)).collect();
    let sum =
        |index| format!("v_add_f32 %v{}, %v{}, %v{index}\n", 300 + index, if index == 1 { 0 } else { 299 + index });
    let sums: String = (1..=300).map(sum).collect();
    let mut function =
        listing::parse("gfx1010", Convention::Kernel, &format!("define %v0\n{loads}{sums}ds_write_b32 %v0, %v600"));
    order_instructions(&mut function);
    let unread = function.insts().scan(0, |unread, inst| {
        *unread += if inst.has(Effects::LOAD) { 1 } else { -1 };
        Some(*unread)
    });
    let most = unread.max().unwrap();
    assert!((8..=48).contains(&most), "{most} loads are ahead, where 48 VGPRs keep the occupancy");
}

#[test]
fn a_loop_gives_up_some_waves_to_overlap_its_loads() {
    let each = |count: u32, line: &dyn Fn(u32) -> String| (1..=count).map(line).collect::<String>();
    let kept = each(38, &|index| format!("v_mov_b32 %v{}, {index}\n", 100 + index));
    let loads =
        each(4, &|index| format!("global_load_dwordx4 %v{index}*4, %v0, %s9*2\nds_write_b128 %v0, %v{index}*4\n"));
    let stores = each(38, &|index| format!("ds_write_b32 %v0, %v{}\n", 100 + index));
    let loads_in_a_row = |branch: &str| {
        let text = format!("define %v0, %s9*2\n{kept}again:\n{loads}{branch}\ndone:\n{stores}s_endpgm");
        let mut function = listing::parse("gfx1010", Convention::Kernel, &text);
        order_instructions(&mut function);
        function.blocks[function.layout[1]].insts.iter().take_while(|inst| inst.has(Effects::LOAD)).count()
    };
    assert_eq!((loads_in_a_row("s_branch done"), loads_in_a_row("s_cbranch_execnz again")), (1, 4));
}

/// A hash of each value that `function` leaves in a register or in memory, made from all that went into the value.
fn outcome(function: &Function) -> BTreeMap<String, u64> {
    let mut values: HashMap<String, u64> = HashMap::new();
    let names = |register, dwords| match register {
        Register::Virtual { vreg, .. } => vec![vreg.to_string()],
        Register::Physical(first) => RegRange::new(first, dwords).regs().map(|reg| reg.to_string()).collect(),
    };
    for (_, issue) in crate::dataflow::issues(&function.blocks[function.layout[0]].insts) {
        let mut results = Vec::new();
        for inst in issue {
            let implicit = |set: gcnc_target::Implicit| set.ranges(function.target.wave).map(|range| range.to_string());
            let space = Some(inst.memory.space).filter(|space| *space != MemorySpace::Any).map(|it| format!("{it:?}"));
            let read = inst.uses().flat_map(|reg| names(reg.register, reg.dwords));
            let read = read.chain(implicit(function.implicit_reads(inst))).chain(space.clone());
            // Pairing may exchange the sources of a commutative operation.
            let mut sources: Vec<_> = read.map(|name| values.get(&name).copied().ok_or(name)).collect();
            sources.sort();
            let mut hasher = DefaultHasher::new();
            (inst.op, sources, inst.operands.iter().find_map(Operand::imm)).hash(&mut hasher);
            let written = inst.defs().flat_map(|reg| names(reg.register, reg.dwords));
            let written = written.chain(implicit(function.implicit_writes(inst)));
            let stored = space.filter(|_| inst.has(Effects::STORE));
            results.extend(written.chain(stored).map(|name| (name, hasher.finish())));
        }
        values.extend(results);
    }
    values.into_iter().filter(|(name, _)| name != "src_scc").collect()
}

/// Instructions in which `V` and `S` are sources, and `W` and `T` results.
const SHAPES: [&str; 14] = [
    "v_add_f32 W, V, V",
    "v_mul_f32 W, S, V",
    "v_mov_b32 W, 7",
    "v_and_b32 W, V, V",
    "v_rcp_f32 W, V",
    "s_add_i32 T, S, S",
    "s_cmp_eq_u32 S, S\nv_mov_b32 W, V\ns_cselect_b32 T, S, S",
    "s_mov_b32 m0, S",
    "v_movrels_b32 W, V",
    "s_or_b32 exec_lo, exec_lo, S",
    "ds_read_b32 W, V",
    "ds_write_b32 V, V",
    "global_load_dword W, V, s[40:41]",
    "global_store_dword V, V, s[40:41]",
];

fn random_block(random: &mut fastrand::Rng, is_virtual: bool) -> String {
    let mut defined = [vec![0], vec![1]];
    let mut text = String::from(if is_virtual { "define %v0, %s1\n" } else { "" });
    for _ in 0..random.usize(1..120) {
        for line in SHAPES[random.usize(..SHAPES.len())].lines() {
            let known = defined.clone();
            for letter in line.chars() {
                let (bank, prefix) = if matches!(letter, 'V' | 'W') { (0, 'v') } else { (1, 's') };
                match letter {
                    'V' | 'S' | 'W' | 'T' if !is_virtual => text += &format!("{prefix}{}", random.u8(..12)),
                    'V' | 'S' => text += &format!("%{prefix}{}", known[bank][random.usize(..known[bank].len())]),
                    'W' | 'T' => {
                        let next = defined[0].len() + defined[1].len();
                        defined[bank].push(next);
                        text += &format!("%{prefix}{next}");
                    }
                    _ => text.push(letter),
                }
            }
            text.push('\n');
        }
    }
    text
}

#[test]
fn reordering_random_blocks_changes_no_value() {
    let mut random = fastrand::Rng::with_seed(7);
    for (pass, is_virtual) in [(order_instructions as fn(&mut Function), true), (pair_dual, false)] {
        let mut changed = 0;
        for _ in 0..100 {
            let before = listing::parse("gfx1100", Convention::Kernel, &random_block(&mut random, is_virtual));
            let mut after = before.clone();
            pass(&mut after);
            let (old, new) = (listing::print(&before), listing::print(&after));
            assert!(outcome(&before) == outcome(&after), "{old}\nbecame\n{new}");
            changed += usize::from(old != new);
        }
        assert!(changed > 50);
    }
}
