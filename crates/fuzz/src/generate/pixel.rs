//! What only pixel shaders do: kill and demote lanes, interpolate, sample and export.

use super::{ALWAYS, Convergence, Generator};
use crate::types::{I1, I32, Type, Value, typed_list};

impl Generator {
    pub(super) fn pixel_statement(&mut self) {
        // Derivatives need the whole quad, and killed lanes leave it for good.
        let whole_quads = u32::from(self.body.convergence == Convergence::Group);
        self.one_of(&[
            (4, ALWAYS, |this| this.discard("kill")),
            (3, ALWAYS, |this| this.discard("wqm.demote")),
            (8 * whole_quads, ALWAYS, |this| this.sample("sample.2d")),
            (2, ALWAYS, |this| this.sample("sample.lz.2d")),
        ]);
    }

    fn discard(&mut self, name: &str) {
        // In a loop, a kill would come before the next turn's sample.
        let name = if self.body.depth > 0 && self.body.has_nested_sample { "wqm.demote" } else { name };
        let mut stays = self.operand(&I1);
        if self.chance(60) {
            let also = self.value(&I1);
            stays = self.binary("or", &stays, &also);
        }
        self.effect(format!("call void @llvm.amdgcn.{name}({stays:#})"));
        self.body.has_killed |= name == "kill";
    }

    fn sample(&mut self, name: &str) {
        let coordinates = [(); 2].map(|()| {
            let value = self.value(&Type::Float);
            self.without_nan(&value)
        });
        let (ty, channels) = self.pick(&[(Type::Float, 1), (Type::Float, 4), (Type::Float.vector(4), 15)]);
        let callee = format!("llvm.amdgcn.image.{name}.{}.f32", ty.mangled());
        let descriptors = "<8 x i32> %image, <4 x i32> %sampler, i1 false, i32 0, i32 0";
        let texel = self
            .define(&ty, format!("call {ty} @{callee}(i32 {channels}, {}, {descriptors})", typed_list(&coordinates)));
        self.body.is_divergent = true;
        // Where a quad may have lost a lane the texel is unspecified, so nothing must depend on it.
        if name == "sample.2d" && self.body.has_killed {
            self.store_result(&texel);
        } else {
            self.body.has_nested_sample |= name == "sample.2d" && self.body.depth > 0;
            self.keep(texel);
        }
    }

    pub(super) fn export(&mut self) {
        self.body.wants_uniform = false;
        let mut channels = [(); 4].map(|()| {
            let value = self.operand(&Type::Float);
            self.without_nan(&value)
        });
        channels[0] = self.cast("bitcast", &self.checksum(), &Type::Float);
        let enabled = Value::int(&I32, self.pick(&[15, 15, 3, 1]));
        self.effect(format!(
            "call void @llvm.amdgcn.exp.f32(i32 0, {enabled:#}, {}, i1 true, i1 true)",
            typed_list(&channels)
        ));
    }
}
