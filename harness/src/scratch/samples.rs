//! The smallest useful file in each binary format. Each has the word "sample" in it, if it has text at all.

use mcp_verdict_core::recipes::SampleFormat;

const PACKAGE: &str = "http://schemas.openxmlformats.org/package/2006";
const RELATIONSHIPS: &str = "http://schemas.openxmlformats.org/officeDocument/2006/relationships";
const OFFICE_TYPE: &str = "application/vnd.openxmlformats-officedocument";

pub(crate) fn file(format: SampleFormat) -> Vec<u8> {
    match format {
        SampleFormat::Docx => docx(),
        SampleFormat::Pdf => pdf(),
        SampleFormat::Png => png(),
        SampleFormat::Xlsx => xlsx(),
        SampleFormat::Zip => zip(&[("sample.txt", "sample".to_owned())]),
    }
}

/// A library can use only the styles that a file defines, so it has the usual ones.
fn docx() -> Vec<u8> {
    const MAIN: &str = r#"xmlns:w="http://schemas.openxmlformats.org/wordprocessingml/2006/main""#;
    let style = |kind: &str, name: &str| {
        let (id, is_default) = (name.replace(' ', ""), u8::from(name == "Normal"));
        format!(
            r#"<w:style w:type="{kind}" w:styleId="{id}" w:default="{is_default}"><w:name w:val="{name}"/></w:style>"#
        )
    };
    let headings = (1..=9).map(|level| format!("heading {level}"));
    let others = ["Normal", "Title", "List Bullet", "List Number", "Quote"].map(str::to_owned);
    let styles: String = headings.chain(others).map(|name| style("paragraph", &name)).collect();
    let body = "<w:body><w:p><w:r><w:t>sample</w:t></w:r></w:p><w:sectPr/></w:body>";
    zip(&[
        content_types(&[
            ("word/document.xml", "wordprocessingml.document.main"),
            ("word/styles.xml", "wordprocessingml.styles"),
        ]),
        ("_rels/.rels", relationship("officeDocument", "word/document.xml")),
        ("word/document.xml", format!("<w:document {MAIN}>{body}</w:document>")),
        ("word/_rels/document.xml.rels", relationship("styles", "styles.xml")),
        (
            "word/styles.xml",
            format!("<w:styles {MAIN}>{styles}{}</w:styles>", style("table", "Table Grid")),
        ),
    ])
}

/// One sheet, with a heading row and two rows of data.
fn xlsx() -> Vec<u8> {
    const MAIN: &str = "http://schemas.openxmlformats.org/spreadsheetml/2006/main";
    let cell = |place: String, value: &str| match value.parse::<u8>() {
        Ok(_) => format!(r#"<c r="{place}"><v>{value}</v></c>"#),
        Err(_) => format!(r#"<c r="{place}" t="inlineStr"><is><t>{value}</t></is></c>"#),
    };
    let mut rows = String::new();
    for ([name, amount], row) in
        [["name", "amount"], ["sample", "1"], ["other", "2"]].into_iter().zip(1..)
    {
        rows += &format!(
            r#"<row r="{row}">{}{}</row>"#,
            cell(format!("A{row}"), name),
            cell(format!("B{row}"), amount)
        );
    }
    let sheets = r#"<sheets><sheet name="Sheet1" sheetId="1" r:id="rId1"/></sheets>"#;
    zip(&[
        content_types(&[
            ("xl/workbook.xml", "spreadsheetml.sheet.main"),
            ("xl/worksheets/sheet1.xml", "spreadsheetml.worksheet"),
        ]),
        ("_rels/.rels", relationship("officeDocument", "xl/workbook.xml")),
        (
            "xl/workbook.xml",
            format!(r#"<workbook xmlns="{MAIN}" xmlns:r="{RELATIONSHIPS}">{sheets}</workbook>"#),
        ),
        ("xl/_rels/workbook.xml.rels", relationship("worksheet", "worksheets/sheet1.xml")),
        (
            "xl/worksheets/sheet1.xml",
            format!(
                r#"<worksheet xmlns="{MAIN}"><dimension ref="A1:B3"/><sheetData>{rows}</sheetData></worksheet>"#
            ),
        ),
    ])
}

fn content_types(parts: &[(&str, &str)]) -> (&'static str, String) {
    let mut types = r#"<Default Extension="rels" ContentType="application/vnd.openxmlformats-package.relationships+xml"/>"#.to_owned();
    for (part, kind) in parts {
        types +=
            &format!(r#"<Override PartName="/{part}" ContentType="{OFFICE_TYPE}.{kind}+xml"/>"#);
    }
    ("[Content_Types].xml", format!(r#"<Types xmlns="{PACKAGE}/content-types">{types}</Types>"#))
}

fn relationship(kind: &str, target: &str) -> String {
    let entry =
        format!(r#"<Relationship Id="rId1" Type="{RELATIONSHIPS}/{kind}" Target="{target}"/>"#);
    format!(r#"<Relationships xmlns="{PACKAGE}/relationships">{entry}</Relationships>"#)
}

/// An archive whose files are not compressed.
fn zip(files: &[(&str, String)]) -> Vec<u8> {
    let (mut archive, mut directory) = (Vec::new(), Vec::new());
    for (name, text) in files {
        let [offset, size] =
            [archive.len(), text.len()].map(|number| (number as u32).to_le_bytes());
        // Version 2.0, no flags, stored, 1980-01-01. Then the checksum, both sizes, and the lengths of two fields.
        let start = [20, 0, 0, 0, 0, 0, 0, 0, 33, 0];
        let header = [
            &start[..],
            &crc32(text.as_bytes()).to_le_bytes(),
            &size,
            &size,
            &(name.len() as u32).to_le_bytes(),
        ]
        .concat();
        archive.extend([b"PK\x03\x04", &header[..], name.as_bytes(), text.as_bytes()].concat());
        directory.extend(
            [b"PK\x01\x02\x14\0", &header[..], &[0; 10], &offset, name.as_bytes()].concat(),
        );
    }
    let count = (files.len() as u16).to_le_bytes();
    let [size, offset] =
        [directory.len(), archive.len()].map(|number| (number as u32).to_le_bytes());
    [&archive[..], &directory, b"PK\x05\x06\0\0\0\0", &count, &count, &size, &offset, &[0, 0]]
        .concat()
}

/// One page with one line, which is also its only bookmark.
fn pdf() -> Vec<u8> {
    let page = "BT /F1 12 Tf 20 100 Td (This is a sample page.) Tj ET";
    let objects = [
        "<</Type/Catalog/Pages 2 0 R/Outlines 6 0 R>>",
        "<</Type/Pages/Kids[3 0 R]/Count 1>>",
        "<</Type/Page/Parent 2 0 R/MediaBox[0 0 200 200]/Resources<</Font<</F1 4 0 R>>>>/Contents 5 0 R>>",
        "<</Type/Font/Subtype/Type1/BaseFont/Helvetica>>",
        &format!("<</Length {}>>\nstream\n{page}\nendstream", page.len()),
        "<</Type/Outlines/First 7 0 R/Last 7 0 R/Count 1>>",
        "<</Title(sample)/Parent 6 0 R/Dest[3 0 R/Fit]>>",
    ];
    let (mut file, mut offsets) = ("%PDF-1.4\n".to_owned(), "0000000000 65535 f \n".to_owned());
    for (object, number) in objects.iter().zip(1..) {
        offsets += &format!("{:010} 00000 n \n", file.len());
        file += &format!("{number} 0 obj\n{object}\nendobj\n");
    }
    let (size, start) = (objects.len() + 1, file.len());
    format!("{file}xref\n0 {size}\n{offsets}trailer\n<</Size {size}/Root 1 0 R>>\nstartxref\n{start}\n%%EOF\n").into()
}

/// A black square of 8 by 8 pixels.
fn png() -> Vec<u8> {
    // Each row has a filter byte and eight grey levels.
    const PIXEL_BYTES: u8 = 8 * 9;
    // A zlib stream with one stored block, and the Adler-32 of its zeros.
    let head = [0x78, 1, 1, PIXEL_BYTES, 0, !PIXEL_BYTES, 0xff];
    let pixels = [&head[..], &[0; PIXEL_BYTES as usize], &[0, PIXEL_BYTES, 0, 1]].concat();
    let mut file = b"\x89PNG\r\n\x1a\n".to_vec();
    for (kind, data) in [
        (b"IHDR", &[0, 0, 0, 8, 0, 0, 0, 8, 8, 0, 0, 0, 0][..]),
        (b"IDAT", &pixels),
        (b"IEND", &[]),
    ] {
        let chunk = [kind, data].concat();
        file.extend(
            [&(data.len() as u32).to_be_bytes()[..], &chunk, &crc32(&chunk).to_be_bytes()].concat(),
        );
    }
    file
}

fn crc32(bytes: &[u8]) -> u32 {
    let shift = |crc: u32, _| if crc & 1 == 1 { (crc >> 1) ^ 0xedb8_8320 } else { crc >> 1 };
    !bytes.iter().fold(!0, |crc, byte| (0..8).fold(crc ^ u32::from(*byte), shift))
}

#[cfg(test)]
mod tests {
    #[test]
    fn the_checksum_has_its_published_check_value() {
        assert_eq!(super::crc32(b"123456789"), 0xcbf4_3926);
        assert!(super::png().ends_with(b"IEND\xae\x42\x60\x82"));
    }
}
