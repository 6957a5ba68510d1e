use super::{key_lines, random};
use crate::secrets::Masker;

fn env_file() -> String {
    format!(
        "\u{feff}DB_HOST=db.internal\r\nDEBUG=true\r\nNODE_ENV=production\r\nPORT=3000\r\nEMPTY_SETTING=\r\n\
         export OWNER = 'ann lee' # ask at the front desk\r\n# OLD_PIN=771204\r\nPOSTGRES_PASSWORD=postgres\r\n\
         ADMIN_PASSWORD=sunshine\r\nSALT=\"{}\"\r\nDATABASE_URL=mysql://app:tea4two@db/shop\r\n",
        random(1, 32)
    )
}

fn mask(text: &str) -> String {
    Masker::new([], [env_file().as_str()]).mask(text).into_string()
}

#[test]
fn a_provider_key_is_hidden_anywhere() {
    let key = random(1, 20);
    let masker = Masker::new([format!("{key}\n").as_str(), "", "x", "anything"], []);
    assert_eq!(
        &*masker.mask(&format!("x{key}y is not anything")),
        "x[masked:secret]y is not anything"
    );
    assert!(!format!("{masker:?}").contains(&key));
}

#[test]
fn a_renamed_env_file_keeps_its_values_home() {
    let masked = mask(&env_file());
    for value in [
        "db.internal",
        "ann lee",
        "front desk",
        "771204",
        "postgres",
        "sunshine",
        &random(1, 32),
        "mysql",
    ] {
        assert!(!masked.contains(value), "{value} in {masked}");
    }
}

#[test]
fn a_copied_line_is_known_in_another_syntax() {
    for line in
        ["DB_HOST = \"§\"", "12-DB_HOST=§", "  \"db_host\": \"§\",", "os.environ['DB_HOST'] = '§'"]
    {
        assert_eq!(
            mask(&line.replace('§', "db.internal")),
            line.replace('§', "[masked:private-value]")
        );
    }
}

#[test]
fn a_secret_value_is_hidden_without_its_name() {
    let text = format!("login('sunshine', tea4two, {})", random(1, 32));
    assert_eq!(mask(&text), "login('[masked:secret]', [masked:secret], [masked:secret])");
}

#[test]
fn everyday_settings_do_not_spoil_code() {
    let code = "DEBUG=true\nENV NODE_ENV=production\nPORT = 3000\nEMPTY_SETTING=\nopen(\"postgres\")\n// sunshine\nping(db.internal)";
    assert_eq!(mask(code), code);
}

#[test]
fn lines_of_key_and_login_files_are_hidden_elsewhere() {
    let (key, login) = (key_lines(), "db:5432:shop:app:teapot");
    let masker = Masker::new([], [key.join("\n").as_str(), login]);
    let text = format!("a = \"{}\"\n7+{login}\nstrip(\"{}\")", key[2], key[0]);
    let expected =
        format!("a = \"[masked:secret]\"\n7+[masked:private-line]\nstrip(\"{}\")", key[0]);
    assert_eq!(*masker.mask(&text), expected);
}

#[test]
fn a_secret_that_spells_part_of_a_placeholder_is_masked_once() {
    let masker = Masker::new(["masked:secret"], []);
    assert_eq!(&*masker.mask("a masked:secret"), "a [masked:secret]");
}
