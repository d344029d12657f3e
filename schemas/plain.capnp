@0x8c7f6c71a92614f7;
# Annotations for generator/, which turns each struct of these schemas into a plain C++ value type.
# A struct that holds only a union becomes a std::variant. Declare a struct before its first use.

annotation as(field) :Text;
# The C++ type of this field, or of its elements: one of those in ids.h.

annotation optional(field) :Void;
# A struct field that may be absent.

annotation root(struct) :Void;
# The struct is sent or stored by itself, so it gets encode() and decode().
