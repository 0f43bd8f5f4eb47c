//! Whole modules, as assembly and as ELF files.

use gcnc_asm::{
    Argument, Definition, Error, FileType, FunctionDefinition, FunctionKind, Inputs, Kernel, Linkage, Module, Pointer,
    Resources, Variable, Visibility,
};
use gcnc_mir::{Convention, Function, Inst, Operand, RegOperand, RegisterBudget, Relocation, SymbolRef};
use gcnc_target::{Align, CodeObjectVersion, Opcode, Reg};
use object::{Object, ObjectSection, ObjectSymbol};

use crate::target;

/// A kernel that takes the address of `table`, which points into itself and, if `is_open`, to `outside`.
fn module(file_type: FileType, name: &str, is_open: bool) -> Result<Vec<u8>, Error> {
    let target = target("amdgcn-amd-amdhsa", "gfx1010");
    let mut module = Module::new(target, file_type, CodeObjectVersion::V5);
    let kernel = module.declare(name.as_bytes(), Linkage::External, Visibility::Default)?;
    let table = module.declare(b"table", Linkage::Internal, Visibility::Default)?;
    let outside = module.declare(b"outside", Linkage::External, Visibility::Hidden)?;

    let mut function = Function::new(
        target,
        Convention::Kernel,
        RegisterBudget { sgprs: 100, vgprs: 256, agprs: 0, useful_waves: 20 },
    );
    let block = function.new_block();
    function.layout.push(block);
    let s0 = RegOperand::phys(Reg::sgpr(0), 1);
    let address = Operand::Symbol(SymbolRef { symbol: table, addend: 4, relocation: Relocation::PcRelativeLow });
    function.blocks[block].insts =
        vec![Inst::new(Opcode::SAddU32, [s0.def().into(), s0.into(), address]), Inst::new(Opcode::SEndpgm, [])];
    let argument = Argument {
        size: 4,
        value_kind: "by_value",
        name: Some("1\n.end_amdgpu_metadata".into()),
        ..Argument::default()
    };
    let description = Kernel {
        inputs: Inputs::KERNARG_SEGMENT_PTR | Inputs::WORKGROUP_ID_X,
        user_sgprs: 2,
        kernarg_bytes: 4,
        arguments: vec![argument],
        ..Kernel::default()
    };
    let definition = FunctionDefinition {
        code: module.emit_function(kernel, &function)?,
        align: Align::BYTE,
        resources: Resources { vgprs: 17, sgprs: 3, lds_bytes: 64, ..Resources::default() },
        kind: FunctionKind::Kernel(description),
    };
    module.define(kernel, Definition::Function(Box::new(definition)));
    let pointers =
        vec![Pointer { offset: 8, bytes: 8, symbol: if is_open { outside } else { table }, minus: None, addend: 1 }];
    module.define(
        table,
        Definition::Variable(Variable {
            size: 24,
            align: Align::from_log2(3),
            is_constant: false,
            bytes: vec![7],
            pointers,
        }),
    );
    module.finish().map(|pieces| pieces.concat())
}

fn dword(file: &object::File, address: u64) -> u32 {
    let bytes =
        file.sections().find_map(|section| section.data_range(address, 4).unwrap().filter(|_| section.address() != 0));
    u32::from_le_bytes(bytes.unwrap().try_into().unwrap())
}

#[test]
fn a_code_object_is_linked() {
    let bytes = module(FileType::CodeObject, "k", false).unwrap();
    let file = object::File::parse(&*bytes).unwrap();
    let [kernel, descriptor, table] = ["k", "k.kd", "table"].map(|name| file.symbol_by_name(name).unwrap().address());
    assert_eq!((kernel % 256, descriptor % 64), (0, 0));
    assert_eq!(descriptor + u64::from(dword(&file, descriptor + 16)), kernel);
    assert_eq!([0, 8, 48, 52, 56].map(|offset| dword(&file, descriptor + offset)), [64, 4, 0xe02f_0002, 0x84, 0x408]);
    // What `s_getpc_b64` would have given just before, plus the literal.
    assert_eq!(kernel + u64::from(dword(&file, kernel + 4)), table);
    let relocations: Vec<_> =
        file.dynamic_relocations().unwrap().map(|(at, relocation)| (at, relocation.addend())).collect();
    assert_eq!(relocations, [(table + 8, table as i64 + 1)]);
    let exported: Vec<_> = file.dynamic_symbols().map(|symbol| symbol.name().unwrap()).collect();
    assert_eq!(exported, ["k", "k.kd"]);
}

#[test]
fn only_an_object_may_lack_a_hidden_symbol() {
    let bytes = module(FileType::Object, "k", true).unwrap();
    assert!(object::File::parse(&*bytes).unwrap().symbol_by_name("outside").unwrap().is_undefined());
    assert!(module(FileType::CodeObject, "k", true).unwrap_err().to_string().contains("`outside` is not defined"));
}

#[test]
fn a_hidden_symbol_is_local_once_it_is_linked() {
    for (file_type, expected) in [(FileType::Object, &[][..]), (FileType::CodeObject, &["hidden", "weak_hidden"])] {
        let mut module = Module::new(target("amdgcn-amd-amdhsa", "gfx1010"), file_type, CodeObjectVersion::V5);
        for (name, linkage, visibility) in [
            ("protected", Linkage::External, Visibility::Protected),
            ("hidden", Linkage::External, Visibility::Hidden),
            ("weak", Linkage::Weak, Visibility::Default),
            ("weak_hidden", Linkage::Weak, Visibility::Hidden),
        ] {
            let symbol = module.declare(name.as_bytes(), linkage, visibility).unwrap();
            module.define(symbol, Definition::Variable(Variable { size: 4, ..Variable::default() }));
        }
        let bytes = module.finish().unwrap().concat();
        let file = object::File::parse(&*bytes).unwrap();
        let variables = file.symbols().filter(|symbol| symbol.kind() == object::SymbolKind::Data);
        let local: Vec<_> = variables.filter(|symbol| symbol.is_local()).map(|symbol| symbol.name().unwrap()).collect();
        assert_eq!(local, expected, "{file_type:?}");
    }
}

#[test]
fn names_stay_names() {
    let listing = |name| module(FileType::Assembly, name, false).map(|bytes| String::from_utf8(bytes).unwrap());
    for (name, label) in [("k", "k"), ("v0", r#""v0""#), ("é x", r#""é x""#), (r#"a":;\"#, r#""a\":;\\""#)] {
        let text = listing(name).unwrap();
        assert!(text.lines().any(|line| line == format!("{label}:")), "{text}");
        assert_eq!(text.lines().filter(|line| line.trim_start().starts_with(".end_amdgpu_metadata")).count(), 1);
    }
    for name in ["a\ns_endpgm", ".text", ".LBB0_0", "table"] {
        assert!(matches!(listing(name), Err(Error::BadName { .. })), "{name}");
    }
}
