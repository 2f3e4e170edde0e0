//! JSON numbers, compared and divided without loss.

use std::cmp::Ordering;
use std::fmt;

use serde_json::Value;

#[derive(Debug, Clone, Copy)]
pub enum Number {
    /// Within the range of `i64` or `u64`.
    Whole(i128),
    Float(f64),
}

pub const LOWEST: i128 = i64::MIN as i128;
pub const HIGHEST: i128 = u64::MAX as i128;

impl Number {
    pub fn of(value: &Value) -> Option<Self> {
        let number = value.as_number()?;
        let whole = number.as_i64().map(i128::from).or_else(|| number.as_u64().map(i128::from));
        whole.map(Self::Whole).or_else(|| number.as_f64().map(Self::from_float))
    }

    pub fn from_float(float: f64) -> Self {
        if float.fract() == 0.0 && (LOWEST..=HIGHEST).contains(&(float as i128)) {
            Self::Whole(float as i128)
        } else {
            Self::Float(float)
        }
    }

    pub fn from_size(size: usize) -> Self {
        Self::Whole(size as i128)
    }

    pub fn to_float(self) -> f64 {
        match self {
            Self::Whole(whole) => whole as f64,
            Self::Float(float) => float,
        }
    }

    pub fn to_value(self) -> Value {
        match self {
            Self::Whole(whole) if whole < 0 => Value::from(whole as i64),
            Self::Whole(whole) => Value::from(whole as u64),
            Self::Float(float) => Value::from(float),
        }
    }

    pub fn is_whole(self) -> bool {
        self.to_float().fract() == 0.0
    }

    pub fn compare(self, other: Self) -> Ordering {
        if let (Self::Whole(one), Self::Whole(other)) = (self, other) {
            return one.cmp(&other);
        }
        let exact = |number| match number {
            Self::Whole(whole) => whole,
            Self::Float(float) => float as i128,
        };
        // Two numbers can round to one float only when both are whole, and then the cast is exact.
        self.to_float().total_cmp(&other.to_float()).then(exact(self).cmp(&exact(other)))
    }

    /// `None` where decimal and binary arithmetic disagree, as they do on 0.3 and 0.1.
    pub fn is_multiple_of(self, step: Self) -> Option<bool> {
        if let (Self::Whole(whole), Self::Whole(step)) = (self, step) {
            return Some(whole.checked_rem(step)? == 0);
        }
        let (value, divisor) = (Decimal::of(self)?, Decimal::of(step)?);
        let scale = value.scale.max(divisor.scale);
        let decimal = value.digits_at(scale)?.checked_rem(divisor.digits_at(scale)?)? == 0;
        let binary = (self.to_float() / step.to_float()).fract() == 0.0;
        (decimal == binary).then_some(decimal)
    }
}

impl fmt::Display for Number {
    fn fmt(&self, formatter: &mut fmt::Formatter<'_>) -> fmt::Result {
        match self {
            Self::Whole(whole) => write!(formatter, "{whole}"),
            Self::Float(float) => write!(formatter, "{float:?}"),
        }
    }
}

/// `digits` × 10^-`scale`: a number as it is written, free of binary rounding.
#[derive(Debug, Clone, Copy)]
pub struct Decimal {
    pub digits: i128,
    pub scale: u32,
}

impl Decimal {
    pub const ONE: Self = Self { digits: 1, scale: 0 };

    pub fn of(number: Number) -> Option<Self> {
        match number {
            Number::Whole(digits) => Some(Self { digits, scale: 0 }),
            Number::Float(float) => {
                let text = float.to_string();
                let scale = text.split_once('.').map_or(0, |(_, fraction)| fraction.len());
                Some(Self { digits: text.replace('.', "").parse().ok()?, scale: scale as u32 })
            }
        }
    }

    fn digits_at(self, scale: u32) -> Option<i128> {
        self.digits.checked_mul(10_i128.checked_pow(scale - self.scale)?)
    }

    pub fn least_common_multiple(self, other: Self) -> Option<Self> {
        let scale = self.scale.max(other.scale);
        let (first, second) = (self.digits_at(scale)?, other.digits_at(scale)?);
        let (mut divisor, mut rest) = (first, second);
        while rest != 0 {
            (divisor, rest) = (rest, divisor % rest);
        }
        Some(Self { digits: first.checked_div(divisor)?.checked_mul(second)?, scale })
    }

    /// How many whole steps of this size lie at or below `number`.
    pub fn steps_to(self, number: Number) -> i128 {
        let exact = Self::of(number).and_then(|number| {
            let scale = self.scale.max(number.scale);
            number.digits_at(scale)?.checked_div_euclid(self.digits_at(scale)?)
        });
        let rough = || number.to_float() / self.times(1).map_or(1.0, Number::to_float);
        exact.unwrap_or_else(|| rough().floor() as i128).clamp(LOWEST - 1, HIGHEST + 1)
    }

    pub fn times(self, factor: i128) -> Option<Number> {
        let (mut digits, mut scale) = (self.digits.checked_mul(factor)?, self.scale);
        while scale > 0 && digits % 10 == 0 {
            (digits, scale) = (digits / 10, scale - 1);
        }
        if scale == 0 {
            return (LOWEST..=HIGHEST).contains(&digits).then_some(Number::Whole(digits));
        }
        // Past 15 digits a float no longer says what the text says.
        let text = (digits.abs() < 10_i128.pow(15)).then(|| format!("{digits}e-{scale}"))?;
        text.parse().ok().map(Number::from_float)
    }
}
