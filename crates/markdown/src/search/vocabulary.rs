//! The word lists of the ranking: stop words, irregular forms and synonyms.

use rust_stemmers::{Algorithm, Stemmer};

const FUNCTION_WORDS: &str = "a about am an and any are as at be been being but by can could d did do does doing for \
    from had has have he her his how i if in into is it its ll m many me much my of on or our please re s she should so \
    t tell than that the their them there these they this those to us ve was we were what when where which who whom \
    why will with would you your";

/// The stems of words that frame a question, as in "how do I get all…", but may also be what it asks about.
const VAGUE_STEMS: &str = "get make use see put want know way thing some all everyth anyth someth sever not without \
    whether";
/// The weight of such a word, relative to any other.
const VAGUE_WEIGHT: f32 = 0.35;

/// Particles, pronouns and question words of Chinese. Those of Japanese are written in hiragana.
const FUNCTION_CHARACTERS: &str = "的了吗呢吧啊是在和与或我你他她它们这那哪什么怎谁些个把被请嗎麼這們誰";

/// Forms that the stemmer does not reduce to their base word, each in a group with that word.
const IRREGULAR_FORMS: &str = "pay paid|buy bought|sell sold|send sent|spend spent|build built|make made|take took taken|\
    give gave given|write wrote written|run ran|begin began begun|choose chose chosen|find found|hold held|keep kept|\
    lose lost|win won|teach taught|think thought|bring brought|break broke broken|grow grew grown|know knew known|\
    show shown|speak spoke spoken|eat ate eaten|drive drove driven|throw threw thrown|hide hid hidden|mean meant|\
    say said|get got gotten|go went gone|freeze froze frozen|wear wore worn|catch caught|feed fed|die died death|\
    child children|person people|man men|woman women|foot feet|tooth teeth|mouse mice|index indices|good better best|\
    bad worse worst|big bigger biggest|large larger largest|small smaller smallest|fast faster fastest|\
    cheap cheaper cheapest|high higher highest|low lower lowest|long longer longest";

/// Groups of words that queries and pages use for the same thing.
const SYNONYMS: &str = "cost price fee charge $ expensive cheap|buy purchase|delete remove erase uninstall|\
    start begin launch|stop end quit terminate cancel|change modify edit update|create make build generate|\
    error fail failure exception|problem issue trouble|fix solve resolve repair|fast quick speed performance|\
    big large size|max maximum limit|min minimum least|need require prerequisite|allow permit enable|\
    ship delivery|refund return|weight weigh heavy kg lbs|author wrote|phone telephone call|folder directory|\
    picture image photo|setting option configuration|drawback disadvantage downside cons limitation|\
    benefit advantage pros|choose select pick|show display|child kid|car vehicle|doctor physician|\
    salary wage earn income|job career|location address located|warranty guarantee|increase increment raise|\
    decrease decrement reduce|ignore suppress skip|ask prompt";

pub(super) fn is_function_word(word: &str) -> bool {
    FUNCTION_WORDS.split(' ').any(|known| known == word)
}

/// How much a stem counts in a query.
pub(super) fn weight(stem: &str) -> f32 {
    if VAGUE_STEMS.split(' ').any(|vague| vague == stem) { VAGUE_WEIGHT } else { 1.0 }
}

pub(super) fn is_function_character(c: char) -> bool {
    FUNCTION_CHARACTERS.contains(c) || matches!(c, '\u{3041}'..='\u{309F}')
}

/// The English stem of a word in lower case. Words of other languages are mostly returned unchanged.
pub(super) fn stem(word: &str) -> String {
    Stemmer::create(Algorithm::English).stem(word).into_owned()
}

/// The stems of the other forms of a stem's word.
pub(super) fn other_forms(of: &str) -> Vec<String> {
    group_members(IRREGULAR_FORMS, of)
}

/// The stems of words that are synonyms of a stem's word.
pub(super) fn synonyms(of: &str) -> Vec<String> {
    group_members(SYNONYMS, of)
}

fn group_members(groups: &str, of: &str) -> Vec<String> {
    let holds = |group: &&str| group.split(' ').any(|word| word.get(..1) == of.get(..1) && stem(word) == of);
    groups.split('|').filter(holds).flat_map(|group| group.split(' ')).map(stem).filter(|stem| stem != of).collect()
}
