use std::collections::BTreeMap;

use fitout_region::{Chart, ChartError};

pub fn chart(template: &str) -> Chart {
    let files = [("Chart.yaml", "apiVersion: v2\nname: demo\nversion: 1.0.0\n"), ("templates/all.yaml", template)];
    Chart::new(files.into_iter().map(|(path, text)| (path.to_owned(), text.into())).collect()).unwrap()
}

#[test]
fn a_packed_chart_unpacks_only_under_its_own_address() {
    let mut files = chart("a").files().clone();
    files.insert(format!("files/{}/größe.bin", "long".repeat(40)), vec![0, 255]);
    let original = Chart::new(files).unwrap();
    let packed = original.pack().unwrap();
    assert_eq!(Chart::unpack(&packed, original.digest()).unwrap(), original);
    assert!(matches!(Chart::unpack(&packed, chart("b").digest()), Err(ChartError::Digest { .. })));
    assert!(Chart::unpack(&packed[..packed.len() / 2], original.digest()).is_err());
}

#[test]
fn a_file_name_cannot_leave_the_chart() {
    for path in ["../x", "/etc/x", "a/../../x", "a\\..\\x", ""] {
        let files = BTreeMap::from([("Chart.yaml".to_owned(), vec![]), (path.to_owned(), vec![])]);
        assert!(matches!(Chart::new(files), Err(ChartError::UnsafePath(_))), "{path}");
    }
}
