//! Orders, dominators and loops of control-flow graphs. Internal to gcnc: no stable interface.
