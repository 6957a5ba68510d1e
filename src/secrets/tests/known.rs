use super::{key_lines, random};
use crate::secrets::{Masker, SecretFile};

fn env_file() -> String {
    format!(
        "\u{feff}DB_HOST=db.internal\r\nDEBUG=true\r\nNODE_ENV=production\r\nPORT=3000\r\nEMPTY_SETTING=\r\n\
         export OWNER = 'ann lee' # ask at the front desk\r\n# OLD_PIN=771204\r\nPOSTGRES_PASSWORD=postgres\r\n\
         ADMIN_PASSWORD=sunshinecoast\r\nSALT=\"{}\"\r\nDATABASE_URL=mysql://app:tea4two@db/shop\r\n",
        random(1, 32)
    )
}

fn knowing(files: &[&str]) -> Masker {
    let file = |text: &&str| SecretFile { text: (*text).into(), is_trusted: true };
    Masker::new([], &files.iter().map(file).collect::<Vec<_>>())
}

fn mask(text: &str) -> String {
    knowing(&[&env_file()]).mask(text).into_string()
}

#[test]
fn a_provider_key_is_hidden_anywhere() {
    let key = random(1, 20);
    let masker = Masker::new([format!("{key}\n").as_str(), "", "x", "anything"], &[]);
    assert_eq!(
        &*masker.mask(&format!("x{key}y is not anything")),
        "x[masked:secret]y is not anything"
    );
    assert!(!format!("{masker:?}").contains(&key));
}

#[test]
fn a_renamed_env_file_keeps_its_values_home() {
    let masked = mask(&env_file());
    for value in
        ["db.internal", "ann lee", "771204", "postgres", "sunshine", &random(1, 32), "mysql"]
    {
        assert!(!masked.contains(value), "{value} in {masked}");
    }
}

#[test]
fn an_ordinary_setting_is_hidden_only_in_a_copy_of_its_line() {
    assert_eq!(mask("12-DB_HOST=db.internal"), "12-DB_HOST=[masked:private-value]");
    let condition = "if (DB_HOST == \"db.internal\") {";
    assert_eq!(mask(condition), condition);
}

#[test]
fn a_secret_value_is_hidden_without_its_name() {
    let text = format!("login('sunshinecoast', tea4two, {})", random(1, 32));
    assert_eq!(mask(&text), "login('[masked:secret]', [masked:secret], [masked:secret])");
}

#[test]
fn everyday_settings_do_not_spoil_code() {
    let code = "DEBUG=true\nENV NODE_ENV=production\nPORT = 3000\nEMPTY_SETTING=\nopen(\"postgres\")\n// sunshine\nping(db.internal)";
    assert_eq!(mask(code), code);
}

#[test]
fn lines_of_key_and_login_files_are_hidden_elsewhere() {
    let (key, login) = (key_lines(), "db:5432:shop:app:tea-pot");
    let masker = knowing(&[&key.join("\n"), login]);
    let text = format!("a = \"{}\"\n7+{login}\nstrip(\"{}\")", key[2], key[0]);
    let expected = format!(
        "a = \"[masked:secret]\"\n7+db:5432:shop:app:[masked:private-value]\nstrip(\"{}\")",
        key[0]
    );
    assert_eq!(*masker.mask(&text), expected);
}

#[test]
fn a_secret_that_spells_part_of_a_placeholder_is_masked_once() {
    let masker = Masker::new(["masked:secret"], &[]);
    assert_eq!(&*masker.mask("a masked:secret"), "a [masked:secret]");
}
