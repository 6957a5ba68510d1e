use super::{definitions, syntax_errors};

/// Each line of `marked` starts with `+` if it is part of a definition of `it`, else with a space.
#[track_caller]
fn check(path: &str, marked: &str) {
    let lines = marked.lines().map(|line| line.get(1..).unwrap_or_default());
    let lines: Vec<&str> = lines.collect();
    for line_break in ["\n", "\r\n"] {
        let text = lines.join(line_break) + line_break;
        let found = definitions(path, &text, "it").unwrap();
        let remarked = lines.iter().zip(1..).map(|(line, number)| {
            let is_found = found.iter().any(|range| range.contains(&number));
            format!("{}{line}", if is_found { '+' } else { ' ' })
        });
        assert_eq!(remarked.collect::<Vec<_>>().join("\n").trim(), marked.trim());
        assert_eq!(syntax_errors(path, &text), Some(0));
        assert!(syntax_errors(path, &(text + ") }")) > Some(0));
    }
}

#[test]
fn rust() {
    check(
        "a.rs",
        "
 fn other(it: u8) { let it = it(); } // it
+/// Doc.
+#[inline]
+pub fn it() {
+}
 struct S {
+    it: u8,
 }
+trait T { fn it(); }
+const it: u8 = 1;
+type it = u8;
+enum it { A }
+macro_rules! it { () => {} }
 impl it for S {}",
    );
}

#[test]
fn python() {
    check(
        "a.py",
        "
+a, it = 1, 2
 b: it = it.c
 class A:
+    # Doc.
+    @cache(
+    )
+    def it(self):
+        pass
     def __init__(self, it):
+        self.it = 1
         it = 2
     def other(self):
         self.it = it(it=3)
+class it: pass",
    );
}

#[test]
fn javascript() {
    check(
        "a.jsx",
        "
 import { it } from 'a';
+/** Doc. */
+export const it = () =>
+  <p />;
 function other(it) {
   let it = it({ it: 1 });
+  const it = () => {};
 }
+exports.it = 1;
 class A {
+  it = 1;
+  it() {}
+  constructor() { this.it = 1; }
 }
+const b = { it: () => {} };",
    );
}

#[test]
fn typescript() {
    for path in ["a.ts", "a.tsx"] {
        check(
            path,
            "
+@sealed
+export class it {}
+type it = string;
 interface A {
+  it: number;
+  it(): void;
   other(it: it): void;
 }
+enum B { it }
+enum it {}
 let c: it;",
        );
    }
}

#[test]
fn go() {
    check(
        "a.go",
        "
 package it
+// Doc.
+func (a A) it() {
+}
 const (
     b = it
+    it = 1
 )
+var it = 1
+type it struct{}
+type C interface { it() }
 func other(it int) { var it = it() }",
    );
}

#[test]
fn java() {
    check(
        "A.java",
        "
 class A {
+    /** Doc. */
+    @Override
+    void it() {}
+    @Inject
+    int it = 1;
     void other(int it) { int it = it(); }
+    record B(int it) {}
+    interface it {}
 }",
    );
}

#[test]
fn c() {
    check(
        "a.c",
        "
+#define it(a) a
 struct it *b;
+/* Doc. */
+static char *
+it(void) {
+}
+struct it { int a; };
+typedef void (*it)(int);
+static int it[] = {1};
 void other(int it) { int it = it(); }",
    );
}

#[test]
fn cpp() {
    check(
        "a.h",
        "
+// Doc.
+template <class T>
+T &A::it() {}
 class it;
 class B {
+    void it();
 };
+using it = int;
 void it::other() { auto it = it(); }",
    );
}

#[test]
fn c_sharp() {
    check(
        "A.cs",
        "
 class A {
+    /// Doc.
+    [Test]
+    void it() {}
+    int it { get; set; }
+    const int it = 1;
     it other;
     void Other(int it) { var it = it(); }
+    record B(int it);
 }",
    );
}

#[test]
fn ruby() {
    check(
        "a.rb",
        "
 class A
+  # Doc.
+  def it
+  end
+  def self.it; end
   def other(it)
     it = it()
   end
 end
+it = 1",
    );
}

#[test]
fn php() {
    check(
        "a.php",
        "
 <?php
 class A {
+    /** Doc. */
+    #[Pure]
+    function it() {}
+    private $it = 1;
+    const it = 1;
     const other = it;
     function other($it) { $it = it(); }
 }
+function it() {}",
    );
}

#[test]
fn what_cannot_be_parsed_has_no_answer() {
    assert_eq!(definitions("a.kt", "fun it() {}", "it"), None);
    assert_eq!(syntax_errors("a.rs", &"fn it() {}\n".repeat(200_000)), None);
}

#[test]
fn deep_nesting_does_not_overflow_the_stack() {
    let (open, close) = ("[".repeat(20_000), "]".repeat(20_000));
    let text = format!("let it = {open}it +{close};");
    assert_eq!(definitions("a.js", &text, "it"), Some(vec![1..=1]));
    assert_eq!(syntax_errors("a.js", &text), Some(1));
}
