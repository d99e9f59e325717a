import json

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from scanner_code.indexers.metadata import Metadata

MIT = "https://spdx.org/licenses/MIT"
APACHE = "https://spdx.org/licenses/Apache-2.0"
HOME = "https://example.org/tides"
ONE = {"type": "Person", "name": "First Author", "email": "one@example.org"}
TWO = {"type": "Person", "name": "Second Author", "email": "two@example.org"}
HEADERS = "Metadata-Version: 2.1\nName: tides\nVersion: 1.10\n"

MANIFESTS = {
    "package.json": """{"name": "tides", "version": "1.10", "description": "Tide tables",
        "license": "MIT", "author": "First Author <one@example.org>",
        "homepage": "https://example.org/tides", "dependencies": {"moon": "2"}}""",
    "composer.json": """{"name": "tides", "version": "1.10", "description": "Tide tables",
        "license": ["MIT"], "authors": [{"name": "First Author", "email": "one@example.org"}],
        "homepage": "https://example.org/tides", "require": {"moon": "2"}}""",
    "PKG-INFO": HEADERS + "Summary: Tide tables\nLicense: MIT\nAuthor: First Author\n"
    "Author-email: one@example.org\nHome-page: https://example.org/tides\nRequires-Dist: moon 2\n",
    "METADATA": HEADERS + "Summary: Tide tables\nLicense-Expression: MIT\n"
    "Author-email: First Author <one@example.org>\nRequires-Dist: moon 2\n"
    "Project-URL: Home Page, https://example.org/tides\nRequires-Dist: sun; extra == 'a'\n\nText",
    "pyproject.toml": """[project]
        name = "tides"
        version = "1.10"
        description = "Tide tables"
        license = {text = "MIT"}
        authors = [{name = "First Author", email = "one@example.org"}]
        urls.Homepage = "https://example.org/tides"
        dependencies = ["moon 2"]""",
    "setup.cfg": "[metadata]\nname = tides\nversion = 1.10\ndescription = Tide tables\n"
    "license = MIT\nauthor = First Author\nauthor-email = one@example.org\n"
    "url = https://example.org/tides\n[options]\ninstall_requires =\n  moon 2\n",
    "setup.py": """from setuptools import setup
VERSION = "1.10"
more = dict(license="MIT", install_requires=["moon 2"])
setup(name="tides", version=VERSION, description="Tide " "tables", author="First Author",
    author_email="one@example.org", url="https://example.org/tides", **more)""",
    "Cargo.toml": """[workspace.package]
        version = "1.10"
        [package]
        name = "tides"
        version.workspace = true
        description = "Tide tables"
        license = "MIT"
        authors = ["First Author <one@example.org>"]
        homepage = "https://example.org/tides"
        [dependencies]
        moon = {version = "2"}""",
    "tides.gemspec": """Gem::Specification.new do |s|
        s.name = "tides".freeze
        s.version = '1.10'  # bump
        s.description = <<~TEXT
          Tide
          tables
        TEXT
        s.licenses = %w[MIT]
        s.authors = [
          "First Author".freeze,
        ]
        s.email = ["one@example.org"]
        s.homepage = %q{https://example.org/tides}
        s.add_dependency("moon", "2")
        s.add_development_dependency "sun"
        end""",
    "pubspec.yaml": "name: tides\nversion: 1.10\ndescription: Tide tables\nlicense: MIT\n"
    "author: First Author <one@example.org>\nhomepage: https://example.org/tides\n"
    "dependencies:\n  moon: 2\n",
}
EXPECTED = {
    "@context": "https://w3id.org/codemeta/3.0",
    "type": "SoftwareSourceCode",
    "name": "tides",
    "version": "1.10",
    "description": "Tide tables",
    "license": MIT,
    "author": [ONE],
    "url": HOME,
    "softwareRequirements": ["moon 2"],
}
POM = """<?xml version="1.0" encoding="{}"?>
<project xmlns="http://maven.apache.org/POM/4.0.0">
  <parent><groupId>org.example</groupId><version>${{release}}</version></parent>
  <artifactId>tides</artifactId><name>Marées ${{project.version}}</name>
  <properties><release>1.10</release></properties><url>${{elsewhere}}</url>
  <licenses><license><name>Apache-2.0</name></license></licenses>
  <developers><developer><name>First Author</name><email>one@example.org</email></developer>
  </developers><scm><connection>scm:git:git@example.org:tides.git</connection></scm>
  <dependencies><dependency><groupId>g</groupId><artifactId>moon</artifactId></dependency>
  </dependencies>
</project>"""
NUSPEC = """<package xmlns="http://schemas.microsoft.com/packaging/2013/05/nuspec.xsd"><metadata>
  <id>Tides</id><version>$version$</version><authors>First Author, Second Author</authors>
  <license type="expression">MIT OR Apache-2.0</license><tags>sea moon</tags>
  <repository type="git" url="https://example.org/tides"/></metadata></package>"""
CFF = """cff-version: 1.2.0\ntitle: Tides\nversion: 1.10\ndate-released: 2020-01-02\nlicense: MIT
doi: 10.1234/x\nauthors:\n- {given-names: First, name-particle: van, family-names: Author,
    affiliation: Harbour, orcid: 'https://orcid.org/0000'}\n- name: The Board\n"""


@pytest.fixture(scope="module")
def translate(index):
    def run(name, data):
        facts = index(Metadata(), name, data if isinstance(data, str | bytes) else json.dumps(data))
        if isinstance(facts, Exception):
            return facts
        codemeta = facts.get("codemeta", {})
        if nodes := codemeta.get("softwareRequirements"):
            short = [f"{each['name']} {each.get('version', '')}".strip() for each in nodes]
            return codemeta | {"softwareRequirements": short}
        return codemeta

    return run


def terms(codemeta):
    return {term: value for term, value in codemeta.items() if term not in ("@context", "type")}


@pytest.mark.parametrize("name", MANIFESTS)
def test_manifests_of_every_kind_give_the_same_codemeta(translate, name):
    assert translate(name, MANIFESTS[name]) == EXPECTED


@pytest.mark.parametrize("name", sorted(MANIFESTS.keys() - {"pubspec.yaml", "composer.json"}))
def test_a_manifest_with_no_name_gives_the_same(translate, name):
    assert translate("0a" * 20, MANIFESTS[name].replace("\n" + " " * 8, "\n")) == EXPECTED


@pytest.mark.parametrize("name", MANIFESTS)
@pytest.mark.parametrize("encoding", ["utf-8-sig", "utf-16"])
def test_a_manifest_saved_on_windows_gives_the_same(translate, name, encoding):
    assert translate(name, MANIFESTS[name].replace("\n", "\r\n").encode(encoding)) == EXPECTED


@pytest.mark.parametrize("encoding", ["UTF-8", "ISO-8859-1", "UTF-16", "IBM850"])
def test_a_pom_is_read_in_the_encoding_that_it_declares(translate, encoding):
    assert terms(translate("pom.xml", POM.format(encoding).encode(encoding))) == {
        "name": "Marées 1.10",
        "identifier": "org.example:tides",
        "version": "1.10",
        "license": APACHE,
        "author": [ONE],
        "codeRepository": "ssh://git@example.org/tides.git",
        "softwareRequirements": ["g:moon"],
    }


def test_a_nuspec_loses_only_its_placeholders(translate):
    assert terms(translate("Tides.nuspec", NUSPEC)) == {
        "name": "Tides",
        "keywords": ["sea", "moon"],
        "license": [MIT, APACHE],
        "author": [{"type": "Person", "name": each["name"]} for each in (ONE, TWO)],
        "codeRepository": HOME,
    }


def test_a_go_module_gives_its_direct_requirements(translate):
    source = "// A note\nmodule github.com/sea/tides/v2\n\ngo 1.22\nrequire (\n\ta.org/x v1.0.0\n"
    source += "\ta.org/y v2.0.0 // indirect\n)\nrequire a.org/z v0.1.0\n"
    assert terms(translate("go.mod", source)) == {
        "name": "github.com/sea/tides/v2",
        "codeRepository": "https://github.com/sea/tides",
        "runtimePlatform": "Go 1.22",
        "softwareRequirements": ["a.org/x v1.0.0", "a.org/z v0.1.0"],
    }


CARGO = """[workspace.dependencies]\nmoon = "2"\n[package]\nname = "tides"\n[dependencies]
moon.workspace = true\nstar = {package = "sun", version = "3"}\ncomet = {optional = true}
[target.'cfg(unix)'.dependencies]\nlibc = "1"\n[dev-dependencies]\ntests = "1"\n"""
GEMSPEC = """s.add_dependency "moon", version\ns.add_dependency "sun", "= #{version}"
if s.respond_to? :add_development_dependency\ns.add_development_dependency "tests"
else\ns.add_dependency "tests"\nend\ns.required_ruby_version = ">= 3"\n"""
OPTIONAL = "<dependency><artifactId>comet</artifactId><optional>true</optional></dependency>"


@pytest.mark.parametrize(
    ("name", "source", "needs", "platform"),
    [
        ("Cargo.toml", CARGO, ["moon 2", "sun 3", "libc 1"], None),
        ("a.gemspec", GEMSPEC, ["moon", "sun"], "Ruby >= 3"),
        ("composer.json", {"require": {"php": "^8", "moon": "2"}}, ["moon 2"], "PHP ^8"),
        ("pubspec.yaml", "environment: {sdk: ^3}\ndependencies: {moon: Null}", ["moon"], "Dart ^3"),
        ("go.mod", "require ()\nrequire `moon` v2\nrequire sun v3 //indirect", ["moon v2"], None),
        ("METADATA", f"{HEADERS}Requires-Dist: extra==2\nRequires-Dist: sun;extra=='a'",
         ["extra ==2"], None),
        ("pyproject.toml", '[tool.poetry.dependencies]\npython = "^3.11"\nmoon = "2"\n'
         'sun = {version = "3", optional = true}', ["moon 2"], "Python ^3.11"),
        ("setup.cfg", "[metadata]\n[options]\ninstall_requires = moon; sun", ["moon", "sun"], None),
        ("setup.cfg", "[metadata]\n[options]\ninstall_requires =\n moon; os_name=='nt' # Why",
         ["moon"], None),
        ("pom.xml", POM.format("UTF-8").replace("<dependencies>", f"<dependencies>{OPTIONAL}"),
         ["g:moon"], None),
        ("a.nuspec", '<p><metadata><dependency id="moon" version="[$version$]"/></metadata></p>',
         ["moon"], None),
    ],
    ids=range(11),
)  # fmt: skip
def test_requirements_are_the_packages_that_a_user_needs(translate, name, source, needs, platform):
    found = translate(name, source)
    assert (found["softwareRequirements"], found.get("runtimePlatform")) == (needs, platform)


@pytest.mark.parametrize(
    ("name", "source", "kept"),
    [
        ("pyproject.toml", f'project.urls."What\'s New?" = "{HOME}"', {"releaseNotes": HOME}),
        ("setup.cfg", f"[metadata]\nproject_urls = Docs = {HOME}, Bugs = {HOME}",
         {"softwareHelp": HOME, "issueTracker": HOME}),
        ("a.nuspec", "<p><metadata><id>a</id><version>$version$-beta</version><license type='file'>"
         f"A.txt</license><licenseUrl>{HOME}</licenseUrl></metadata></p>", {"name": "a"}),
    ],
    ids=range(3),
)  # fmt: skip
def test_each_formats_own_spellings_are_understood(translate, name, source, kept):
    assert terms(translate(name, source)) == kept


def test_a_citation_file_gives_people_and_organisations(translate):
    person = {"id": "https://orcid.org/0000", "givenName": "First", "familyName": "van Author"}
    assert terms(translate("CITATION.cff", CFF)) == {
        "name": "Tides",
        "version": "1.10",
        "license": MIT,
        "identifier": "https://doi.org/10.1234/x",
        "datePublished": "2020-01-02",
        "author": [
            {
                "type": "Person",
                **person,
                "affiliation": {"type": "Organization", "name": "Harbour"},
            },
            {"type": "Organization", "name": "The Board"},
        ],
    }


def test_codemeta_2_is_brought_up_to_3(translate):
    old = {
        "@context": "https://doi.org/10.5063/schema/codemeta-2.0",
        "@type": "SoftwareSourceCode",
        "name": ["tides"],
        "license": "MIT",
        "contIntegration": HOME,
        "funding": "A grant",
        "author": {"@type": "Person", "name": "First Author", "email": "one@example.org"},
    }
    assert translate("codemeta.json", old) == {
        **{term: EXPECTED[term] for term in ("@context", "type", "name", "license", "author")},
        "continuousIntegration": HOME,
        "funding": "A grant",
    }


@pytest.mark.parametrize(
    ("fields", "kept"),
    [
        ({"description": ["Tide", "tables"]}, {"description": "Tide tables"}),
        ({"homepage": [HOME], "version": 2}, {"url": HOME, "version": "2"}),
        ({"repository": {"type": "git"}, "bugs": {"email": "one@example.org"}}, {}),
        ({"repository": "sea/tides"}, {"codeRepository": "git+https://github.com/sea/tides.git"}),
        ({"licenses": [{"type": "MIT"}, {"url": HOME}, {}, None]}, {"license": [MIT, HOME]}),
        ({"license": "Ours"}, {"license": {"type": "schema:CreativeWork", "name": "Ours"}}),
        ({"author": [ONE, None, {"name": {}}]}, {"author": [ONE]}),
        ({"author": f"First Author <one@example.org> ({HOME})"}, {"author": [ONE | {"url": HOME}]}),
        ({"keywords": "sea, moon", "engines": ["node"]}, {"keywords": ["sea", "moon"]}),
    ],
)
def test_an_odd_field_keeps_what_is_usable_and_never_loses_the_record(translate, fields, kept):
    assert terms(translate("package.json", {"name": "tides"} | fields)) == {"name": "tides"} | kept


@pytest.mark.parametrize(
    ("headers", "authors"),
    [
        ("Author-email: First Author <one@example.org>, Second Author <two@example.org>",
         [ONE, TWO]),
        ("Author: First Author, Second Author\nAuthor-email: one@example.org,two@example.org",
         [ONE, TWO]),
        ("Author: First Author\nAuthor-email: First Author <one@example.org>", [ONE]),
        ('Author-email: "Sea, Inc." <one@example.org>', [ONE | {"name": "Sea, Inc."}]),
        ("Author-email: Sea, Inc. <one@example.org>", [ONE | {"name": "Sea, Inc."}]),
        ("Author: Sea, Inc.\nAuthor-email: one@example.org", [ONE | {"name": "Sea, Inc."}]),
        ("Author-email: =?utf-8?q?Mar=C3=A9e?= <one@example.org>", [ONE | {"name": "Marée"}]),
        ("Author: Marée\nAuthor-email: one@example.org", [ONE | {"name": "Marée"}]),
        ("Author: UNKNOWN\nAuthor-email: UNKNOWN", None),
    ],
)  # fmt: skip
def test_python_authors_are_found_in_either_header(translate, headers, authors):
    assert translate("METADATA", f"{HEADERS}{headers}\n").get("author") == authors


def test_a_notice_in_the_licence_field_gives_its_id(translate):
    field = "License: Copyright 2020 Harbour\n  Licensed under the Apache License, Version 2.0\n"
    assert translate("METADATA", HEADERS + field)["license"] == APACHE


@pytest.mark.parametrize(
    "rest",
    [
        "setup(name='tides', version=read('VERSION'), url=BASE + '/tides')",
        "v = '0'\nif git:\n    v = describe()\nsetuptools.setup(name='tides', version=v)",
        "print 'Python 2'\nsetup(name='tides',\n  packages=find(')'))\nprint 'done'",
        "if a:\n  setup(name='tides', version='1')\nelse:\n  setup(name='tides', version='2')",
    ],
)
def test_setup_py_gives_only_its_literals(translate, rest):
    assert terms(translate("setup.py", f"import setuptools\n{rest}\n")) == {"name": "tides"}


@pytest.mark.parametrize(
    ("name", "source", "version", "purl"),
    [
        ("METADATA", f"{HEADERS}Requires-Dist: Sea_Moon[a] (>=2,<3); os_name=='nt'",
         ">=2,<3", "pkg:pypi/sea-moon"),
        ("METADATA", f"{HEADERS}Requires-Dist: moon @ {HOME}", None, "pkg:pypi/moon"),
        ("package.json", '{"dependencies": {"@sea/moon": "^2"}}', "^2", "pkg:npm/%40sea/moon"),
        ("package.json", '{"dependencies": {"old": "npm:moon@1"}}', "1", "pkg:npm/moon"),
        ("composer.json", '{"require": {"ext-json": "*"}}', "*", None),
        ("pom.xml", POM.format("UTF-8"), None, "pkg:maven/g/moon"),
        ("go.mod", "require a.org/sea/moon v1.0.0", "v1.0.0", "pkg:golang/a.org/sea/moon"),
        ("a.gemspec", 's.add_dependency "moon", ">= 1", "< 2"', ">= 1, < 2", "pkg:gem/moon"),
        ("DESCRIPTION", "Package: a\nDepends: R (>= 4),\n moon (>= 2)", ">= 2", "pkg:cran/moon"),
        ("Project.toml", '[deps]\nMoon = "0-0"\n[compat]\nMoon = "2"', "2", None),
        ("codemeta.json", '{"softwareRequirements": "moon >=2"}', ">=2", None),
    ],
    ids=range(11),
)  # fmt: skip
def test_a_dependency_has_a_range_and_a_package_url(index, name, source, version, purl):
    [node] = index(Metadata(), name, source)["codemeta"]["softwareRequirements"]
    assert (node.get("version"), node.get("identifier")) == (version, purl)


@pytest.mark.realdata
def test_dependencies_survive_as_rdf(index, real_data):
    from pyld import jsonld

    context = json.loads((real_data / "schemas/codemeta/codemeta.jsonld").read_text())
    codemeta = index(Metadata(), "METADATA", f"{HEADERS}Requires-Dist: moon >=2")["codemeta"]
    triples = jsonld.to_rdf(codemeta | context)["@default"]
    objects = {triple["object"]["value"] for triple in triples}
    assert objects >= {"moon", ">=2", "pkg:pypi/moon", "http://schema.org/SoftwareApplication"}


@pytest.mark.parametrize(
    ("declared", "id"),
    [
        ("The Apache Software License, Version 2.0", "Apache-2.0"),
        ("https://www.apache.org/licenses/LICENSE-2.0.txt", "Apache-2.0"),
        ("MIT License", "MIT"),
        ("GNU General Public License v3 or later (GPLv3+)", "GPL-3.0-or-later"),
        ("BSD License", None),
    ],
)
def test_a_licences_name_gives_its_id_if_it_leaves_no_version_open(translate, declared, id):
    vague = {"type": "schema:CreativeWork", "name": declared}
    expected = f"https://spdx.org/licenses/{id}" if id else vague
    assert translate("package.json", {"license": declared})["license"] == expected


def test_a_gemspec_gives_only_its_literals(translate):
    source = """Gem::Specification.new do |s|
      s.name = "tides"
      s.version = Tides::VERSION
      s.summary = "Tides #{`date`}"
      s.homepage = "https://example.org/" + s.name
      s.license = File.read("LICENSE")
    end"""
    assert terms(translate("tides.gemspec", source)) == {"name": "tides"}


@pytest.mark.parametrize(
    ("name", "text"),
    [
        ("setup.py", "setup(name='tides')\n"),
        ("setup.cfg", "[flake8]\nmax-line-length = 100\n"),
        ("pyproject.toml", "[tool.ruff]\nline-length = 100\n"),
        ("package.json", '{"type": "module"}'),
        ("METADATA", 'name: "tides"\nthird_party {}\n'),
    ],
)
def test_a_file_that_describes_no_package_gives_nothing(translate, name, text):
    assert translate(name, text) == {}


FLOOD = "a0: &a0 [x]\n" + "".join(f"a{n + 1}: &a{n + 1} [{f'*a{n}, ' * 9}]\n" for n in range(12))


@pytest.mark.parametrize(
    ("name", "text", "why"),
    [
        ("package.json", '{"name": ', "line 1"),
        ("package.json", "[1]", "not a mapping"),
        ("package.json", "[" * 100_000, "recursion"),
        ("Cargo.toml", "[package", "Expected"),
        ("setup.cfg", "name = x", "no section headers"),
        ("pubspec.yaml", FLOOD + "name: *a12", "more than 100,000 values"),
        (
            "pom.xml",
            '<!DOCTYPE p [<!ENTITY e SYSTEM "secret">]><p><name>&e;</name></p>',
            "entities",
        ),
    ],
    ids=range(7),
)
def test_a_broken_or_swollen_manifest_fails_with_the_cause(translate, name, text, why):
    message = str(translate(name, text))
    assert message.startswith(f"not a valid {name}")
    assert why in message


ANY = st.recursive(
    st.none() | st.booleans() | st.integers() | st.text(max_size=8),
    lambda inner: (
        st.lists(inner, max_size=3)
        | st.dictionaries(st.sampled_from(["name", "url", "type", "email", "value"]), inner)
    ),
    max_leaves=6,
)
FIELDS = "version description keywords license author authors homepage repository bugs support "
FIELDS += "dependencies engines identifiers doi contact"


@settings(max_examples=40)
@given(st.dictionaries(st.sampled_from(FIELDS.split()), ANY))
def test_no_shape_of_other_fields_loses_the_name(translate, fields):
    for name in ("package.json", "composer.json", "pubspec.yaml", "CITATION.cff", "codemeta.json"):
        assert translate(name, fields | {"name": "tides", "title": "tides"})["name"] == "tides"


@pytest.mark.realdata
def test_every_term_is_in_the_codemeta_vocabulary(translate, real_data):
    vocabulary = json.loads((real_data / "schemas/codemeta/codemeta.jsonld").read_text())

    def keys(value):
        if isinstance(value, dict):
            return set(value) | keys(list(value.values()))
        return set().union(*map(keys, value)) if isinstance(value, list) else set()

    files = MANIFESTS | {"pom.xml": POM.format("UTF-8"), "a.nuspec": NUSPEC, "CITATION.cff": CFF}
    used = keys([translate(name, text) for name, text in files.items()])
    assert used - set(vocabulary["@context"]) == {"@context"}
