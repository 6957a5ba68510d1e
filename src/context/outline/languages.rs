//! How each grammar spells a definition.

/// The kinds of node that belong to the definition below them.
pub(super) const PREAMBLE: &[&str] = &[
    "annotation",
    "attribute_item",
    "attribute_list",
    "block_comment",
    "comment",
    "decorator",
    "documentation_comment",
    "line_comment",
    "marker_annotation",
    "template_parameter_list",
];

/// An edge of the syntax tree is written as the parent's kind, then `.field` if the child is in a
/// field, or `.0` for the first child.
pub(super) struct Language {
    extensions: &'static str,
    pub grammar: fn() -> tree_sitter::Language,
    /// Edges that may lie between a name and what declares it.
    pub within: &'static str,
    /// Edges that define a name wherever they are.
    pub items: &'static str,
    /// Edges that define a name outside functions, or a field in a constructor.
    pub variables: &'static str,
    /// Edges that define a name if its value is a function.
    pub bindings: &'static str,
    /// The kinds of node that make a variable local.
    pub functions: &'static str,
}

impl Language {
    pub fn of(path: &str) -> Option<&'static Self> {
        let extension = path.rsplit_once('.')?.1.to_ascii_lowercase();
        LANGUAGES.iter().find(|language| {
            let mut extensions = language.extensions.split(' ');
            extensions.any(|known| known == extension)
        })
    }
}

const LANGUAGES: &[Language] =
    &[RUST, PYTHON, JAVASCRIPT, TYPESCRIPT, TSX, GO, JAVA, C, CPP, C_SHARP, RUBY, PHP];

const RUST: Language = Language {
    extensions: "rs",
    grammar: || tree_sitter_rust::LANGUAGE.into(),
    within: "",
    items: "associated_type.name const_item.name enum_item.name enum_variant.name
            field_declaration.name function_item.name function_signature_item.name
            macro_definition.name mod_item.name static_item.name struct_item.name
            trait_item.name type_item.name union_item.name",
    variables: "",
    bindings: "let_declaration.pattern",
    functions: "closure_expression",
};

const PYTHON: Language = Language {
    extensions: "py pyi",
    grammar: || tree_sitter_python::LANGUAGE.into(),
    within: "attribute.attribute generic_type pattern_list tuple_pattern type",
    items: "class_definition.name function_definition.name type_alias_statement.left",
    variables: "assignment.left",
    bindings: "",
    functions: "function_definition",
};

/// TypeScript's grammar extends JavaScript's, so these lists serve both.
const JAVASCRIPT: Language = Language {
    extensions: "js jsx mjs cjs",
    grammar: || tree_sitter_javascript::LANGUAGE.into(),
    within: "array_pattern member_expression.property object_pattern pair_pattern.value",
    items: "abstract_class_declaration.name abstract_method_signature.name class.name
            class_declaration.name enum_assignment.name enum_declaration.name
            field_definition.property function_declaration.name function_expression.name
            function_signature.name generator_function_declaration.name
            interface_declaration.name internal_module.name method_definition.name
            method_signature.name property_signature.name public_field_definition.name
            type_alias_declaration.name enum_body.name",
    variables: "assignment_expression.left variable_declarator.name",
    bindings: "pair.key variable_declarator.name",
    functions: "arrow_function for_statement function_declaration function_expression
                generator_function generator_function_declaration method_definition",
};

const TYPESCRIPT: Language = Language {
    extensions: "ts mts cts",
    grammar: || tree_sitter_typescript::LANGUAGE_TYPESCRIPT.into(),
    ..JAVASCRIPT
};

const TSX: Language = Language {
    extensions: "tsx",
    grammar: || tree_sitter_typescript::LANGUAGE_TSX.into(),
    ..JAVASCRIPT
};

const GO: Language = Language {
    extensions: "go",
    grammar: || tree_sitter_go::LANGUAGE.into(),
    within: "",
    items: "const_spec.name field_declaration.name function_declaration.name
            method_declaration.name method_elem.name type_alias.name type_spec.name",
    variables: "var_spec.name",
    bindings: "",
    functions: "block",
};

const JAVA: Language = Language {
    extensions: "java",
    grammar: || tree_sitter_java::LANGUAGE.into(),
    within: "formal_parameter.name formal_parameters variable_declarator.name",
    items: "annotation_type_declaration.name annotation_type_element_declaration.name
            class_declaration.name constant_declaration.declarator enum_constant.name
            enum_declaration.name field_declaration.declarator interface_declaration.name
            method_declaration.name record_declaration.name record_declaration.parameters",
    variables: "",
    bindings: "",
    functions: "",
};

/// C++'s grammar extends C's, so these lists serve both.
const C: Language = Language {
    extensions: "c",
    grammar: || tree_sitter_c::LANGUAGE.into(),
    within: "array_declarator.declarator attributed_declarator function_declarator.declarator
             init_declarator.declarator parenthesized_declarator pointer_declarator.declarator
             qualified_identifier.name reference_declarator template_function.name
             template_type.name",
    items: "alias_declaration.name class_specifier.name concept_definition.name
            enum_specifier.name enumerator.name field_declaration.declarator
            function_definition.declarator preproc_def.name preproc_function_def.name
            struct_specifier.name type_definition.declarator union_specifier.name",
    variables: "declaration.declarator",
    bindings: "",
    functions: "compound_statement",
};

/// A `.h` file may be either language, and this grammar reads nearly all C.
const CPP: Language = Language {
    extensions: "cc cpp cxx h hh hpp hxx",
    grammar: || tree_sitter_cpp::LANGUAGE.into(),
    ..C
};

const C_SHARP: Language = Language {
    extensions: "cs",
    grammar: || tree_sitter_c_sharp::LANGUAGE.into(),
    within: "parameter.name parameter_list variable_declarator.name variable_declaration",
    items: "class_declaration.name delegate_declaration.name enum_declaration.name
            enum_member_declaration.name event_declaration.name event_field_declaration
            field_declaration interface_declaration.name local_function_statement.name
            method_declaration.name property_declaration.name record_declaration
            struct_declaration.name",
    variables: "",
    bindings: "",
    functions: "",
};

const RUBY: Language = Language {
    extensions: "rb rake gemspec",
    grammar: || tree_sitter_ruby::LANGUAGE.into(),
    within: "left_assignment_list scope_resolution.name setter.name",
    items: "alias.name class.name method.name module.name singleton_method.name",
    variables: "assignment.left",
    bindings: "",
    functions: "block do_block method singleton_method",
};

const PHP: Language = Language {
    extensions: "php",
    grammar: || tree_sitter_php::LANGUAGE_PHP.into(),
    within: "property_element.name variable_name",
    items: "class_declaration.name enum_case.name enum_declaration.name function_definition.name
            interface_declaration.name method_declaration.name property_declaration
            property_promotion_parameter.name trait_declaration.name const_element.0",
    variables: "assignment_expression.left",
    bindings: "",
    functions: "anonymous_function arrow_function function_definition method_declaration",
};
