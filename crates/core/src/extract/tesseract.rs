//! OCR by the `tesseract` program, which the worker process runs.

use std::cell::OnceCell;
use std::io::{Read, Write};
use std::path::PathBuf;
use std::process::{Command, Stdio};
use std::sync::mpsc;
use std::time::{Duration, Instant};

use hermes_markdown::formats::{Bitmap, Ocr, OcrError};
use serde::{Deserialize, Serialize};

const MAX_OUTPUT_BYTES: u64 = 32 << 20;

/// Tesseract's names of languages, after the language subtags of locales.
const LANGUAGES: &str = "af:afr ar:ara az:aze be:bel bg:bul bn:ben bs:bos ca:cat cs:ces cy:cym da:dan de:deu el:ell es:spa \
    et:est eu:eus fa:fas fi:fin fil:fil fr:fra ga:gle gl:glg gu:guj he:heb hi:hin hr:hrv hu:hun hy:hye id:ind is:isl it:ita \
    ja:jpn ka:kat kk:kaz km:khm kn:kan ko:kor lt:lit lv:lav mk:mkd ml:mal mn:mon mr:mar ms:msa my:mya nb:nor ne:nep nl:nld \
    nn:nor no:nor pa:pan pl:pol pt:por ro:ron ru:rus si:sin sk:slk sl:slv sq:sqi sr:srp sv:swe sw:swa ta:tam te:tel th:tha \
    tr:tur uk:ukr ur:urd uz:uzb vi:vie";

/// An installed Tesseract.
#[derive(Clone, Serialize, Deserialize)]
pub struct Tesseract {
    /// The path of the program.
    pub program: PathBuf,
    /// The folder of its language data, if `TESSDATA_PREFIX` names one.
    pub data_folder: Option<PathBuf>,
    /// The language tag that chooses among its installed languages.
    pub locale: String,
}

/// The languages that OCR uses.
pub struct OcrLanguages {
    /// The installed languages that fit the locale, and English.
    pub used: Vec<String>,
    /// The locale's own language, if it is not installed.
    pub missing: Option<&'static str>,
}

impl Tesseract {
    /// Asks the program which languages it has. This blocks, for at most ten seconds.
    pub fn languages(&self) -> Result<OcrLanguages, String> {
        match self.run(&["--list-langs"], &[], Instant::now() + Duration::from_secs(10)) {
            Ok(list) => {
                choose_languages(&list, &self.locale).ok_or_else(|| "tesseract has no language installed".to_owned())
            }
            Err(OcrError::Failed(cause)) => Err(cause),
            Err(_) => Err("tesseract did not list its languages within 10 s".to_owned()),
        }
    }

    /// Runs the program with `input` on standard input, and kills it at `deadline`.
    fn run(&self, arguments: &[&str], input: &[&[u8]], deadline: Instant) -> Result<String, OcrError> {
        let mut command = Command::new(&self.program);
        // With OpenMP's threads it is slower, and takes cores from the other conversions.
        command.args(arguments).env_clear().env("OMP_THREAD_LIMIT", "1");
        command.envs(self.data_folder.iter().map(|folder| ("TESSDATA_PREFIX", folder)));
        let spawned = command.stdin(Stdio::piped()).stdout(Stdio::piped()).stderr(Stdio::null()).spawn();
        let mut child = spawned
            .map_err(|error| OcrError::Failed(format!("tesseract could not start ({error}); check TESSERACT_PATH")))?;
        let (mut stdin, stdout) = child.stdin.take().zip(child.stdout.take()).expect("both are pipes");
        let (input, (sender, receiver)) = (input.concat(), mpsc::channel());
        // It reads the whole image before it writes, so one thread can do both in turn.
        std::thread::spawn(move || {
            let _ = stdin.write_all(&input);
            drop(stdin);
            let mut output = Vec::new();
            let _ = stdout.take(MAX_OUTPUT_BYTES).read_to_end(&mut output);
            let _ = sender.send(output);
        });
        let output = receiver.recv_timeout(deadline.saturating_duration_since(Instant::now()));
        if !output.as_ref().is_ok_and(|output| (output.len() as u64) < MAX_OUTPUT_BYTES) {
            let _ = child.kill();
        }
        match (output, child.wait()) {
            (Err(_), _) => Err(OcrError::OutOfTime),
            (Ok(output), Ok(status)) if status.success() => Ok(String::from_utf8_lossy(&output).into_owned()),
            (_, Ok(status)) => Err(OcrError::Failed(format!("tesseract ended with {status}"))),
            (_, Err(error)) => Err(OcrError::Failed(format!("tesseract did not end ({error})"))),
        }
    }
}

/// `list` is the output of `--list-langs`: a heading, and then one name on each line.
fn choose_languages(list: &str, locale: &str) -> Option<OcrLanguages> {
    let installed: Vec<&str> =
        list.lines().skip(1).map(str::trim).filter(|name| !matches!(*name, "" | "osd" | "equ")).collect();
    let locale = locale.to_ascii_lowercase();
    let subtags: Vec<&str> = locale.split(['-', '_']).collect();
    let is_traditional =
        !subtags.contains(&"hans") && subtags.iter().any(|subtag| matches!(*subtag, "hant" | "tw" | "hk" | "mo"));
    let wanted: Vec<&'static str> = match subtags[0] {
        "zh" if is_traditional => vec!["chi_tra", "chi_sim"],
        "zh" => vec!["chi_sim", "chi_tra"],
        language => LANGUAGES.split(' ').filter_map(|pair| pair.strip_prefix(language)?.strip_prefix(':')).collect(),
    };
    let own = wanted.iter().copied().find(|name| installed.contains(name));
    let mut used: Vec<String> =
        own.into_iter().chain(installed.contains(&"eng").then_some("eng")).map(str::to_owned).collect();
    if used.is_empty() {
        used.push((*installed.first()?).to_owned());
    }
    Some(OcrLanguages { used, missing: wanted.first().copied().filter(|name| !installed.contains(name)) })
}

/// The OCR engine of one conversion.
pub(super) struct Engine {
    tesseract: Tesseract,
    deadline: Instant,
    languages: OnceCell<Result<String, String>>,
}

impl Engine {
    pub fn new(tesseract: Tesseract, deadline: Instant) -> Self {
        Engine { tesseract, deadline, languages: OnceCell::new() }
    }
}

impl Ocr for Engine {
    fn recognize(&self, image: &Bitmap) -> Result<String, OcrError> {
        let languages =
            self.languages.get_or_init(|| self.tesseract.languages().map(|languages| languages.used.join("+")));
        let languages = languages.as_deref().map_err(|cause| OcrError::Failed(cause.clone()))?;
        // Tesseract reads any input that is not an image as a list of local files. So it gets only our own pixels.
        let header = format!("P5\n{} {}\n255\n", image.width, image.height);
        let arguments =
            ["stdin", "stdout", "-l", languages, "-c", "tessedit_create_tsv=1", "-c", "tessedit_create_txt=0"];
        self.tesseract.run(&arguments, &[header.as_bytes(), &image.pixels], self.deadline)
    }
}

#[cfg(test)]
mod tests {
    use super::choose_languages;

    #[test]
    fn languages_follow_the_locale_and_what_is_installed() {
        for (installed, locale, used, missing) in [
            ("chi_sim eng osd", "zh-CN", "chi_sim+eng", None),
            ("chi_sim eng osd", "en-US", "eng", None),
            ("chi_sim chi_tra eng", "zh-Hant-HK", "chi_tra+eng", None),
            ("chi_sim eng", "zh-TW", "chi_sim+eng", Some("chi_tra")),
            ("eng fil fin", "fi-FI", "fin+eng", None),
            ("eng", "de-DE", "eng", Some("deu")),
            ("osd rus", "en-GB", "rus", None),
        ] {
            let chosen =
                choose_languages(&format!("List of languages:\n{}\n", installed.replace(' ', "\n")), locale).unwrap();
            assert_eq!((chosen.used.join("+").as_str(), chosen.missing), (used, missing), "{locale}");
        }
        assert!(choose_languages("List of languages:\nosd\n", "en").is_none());
    }
}
