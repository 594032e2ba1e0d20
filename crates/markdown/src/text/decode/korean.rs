//! Tells a few words of Chinese from Korean. GBK and EUC-KR use the same bytes, and the detector leans to Korean.

use encoding_rs::{EUC_KR, GBK};

/// With more bytes outside ASCII than this, the detector has enough to go by.
const SHORT_BYTES: usize = 400;
/// The syllables of everyday words, names and places: about a fifth of those that EUC-KR has.
const COMMON: &str = "가각간갈감갑값강같개객거건걸검것게격견결겸경계고곡곤골곳공과관광괴교구국군굴권귀규균귤그극근글금급기긴길김까께꽃끝\
    나난날남납낮내냉너널넘네녀년념노녹논농높뇌누눈뉴느는늘능니님다단달닭담답당대더덕데도독돈동돼되된될두드득든들등디따딸때떡또\
    라락란람랑래량러런럼레려력련렬렴령례로록론료루류률르른를름릉리린릴림립링마막만많말망맞매맥머먹메며면명모목몸못무문물뮤므미민밀및\
    바박반받발밤밥방배백버번벌범법베벤변별병보복본볼봉부북분불뷰브블비빈빵사삭산살삼상새색생샵서석선설섭성세센셀셔션소속손솔송쇄쇼수숙순술쉬스슨습승시식신실심십쌀써쓰씨\
    아악안않알암압앙앞애액야약양어억언얼엄업없었에엔여역연열염엽였영예오옥온올옵와완왔왕외요욕용우욱운울움웅워원월웨위유육윤율융으은을음읍응의이익인일읽임입있\
    자작잔잘잠잡장재쟁저적전절점접정제젝져조족존좀종좋좌죄주죽준줄중즈즉증지직진질집징짜째쪽차착찬찰참창찾채책처척천철첨첫청체초촌총최추축춘출충취측층치친칠침칭\
    카칼캐커컨컬컴케코콘콜콩크큰클키킨타탁탄탈탐태택터턴테텍텔토톤통퇴투트특티팀팅파판팔패퍼페편평폐포폭폰표품풍퓨프플피픽필\
    하학한할함합항해핵했행향허헌험혁현혈협형혜호혹혼홀홈홍화확환활황회획효후훈휴흥희히힘";

/// Whether a short text that is sound GBK would, as EUC-KR, be half or more rare syllables and Chinese characters.
pub(super) fn is_rather_chinese(bytes: &[u8]) -> bool {
    if bytes.iter().filter(|byte| !byte.is_ascii()).count() > SHORT_BYTES {
        return false;
    }
    let korean = EUC_KR.decode_without_bom_handling(bytes).0;
    let letters = || korean.chars().filter(|c| !c.is_ascii() && c.is_alphabetic());
    let common = letters().filter(|&c| COMMON.contains(c)).count();
    common * 2 <= letters().count() && !GBK.decode_without_bom_handling(bytes).1
}
